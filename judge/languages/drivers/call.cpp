// The part of the C++ driver that is made for each submission.
// All but the call itself comes before the user's source, out of reach of its macros.
#include <JudgeDriver.h>

namespace judge_driver {

template <class Function> auto call() {
    $choices
}

template <class Function, void (*flush)()> void answer() {
    auto $results = call<Function>();
    start_values();
    $writes
    flush();
}

using Status = int;

}  // namespace judge_driver

$source

#line 1 "JudgeDriver"
#undef cout
#undef flush
static void judge_flush() {
#ifdef _GLIBCXX_IOSTREAM
    std::cout.flush();
#endif
}

struct JudgeCall {
    auto operator()(auto &&...judge_each) -> decltype($callee(decltype(judge_each)(judge_each)...)) {
        return $callee(decltype(judge_each)(judge_each)...);
    }
};

// The linker starts here, so a main of the user's own is never run.
extern "C" judge_driver::Status __wrap_main() {
    return judge_driver::serve(judge_driver::answer<JudgeCall, judge_flush>);
}

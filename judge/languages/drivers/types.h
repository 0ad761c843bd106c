// The C++ driver reads arguments and writes results of any type with these. serve.cpp moves the bytes.
#line 3 "JudgeDriver"
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

namespace judge_driver {

using Word = long long;
struct Shape {
    Word is_int, size, rank, lengths[32];
};

int serve(void (*call)());
void read_shape(Shape &shape);
void read_words(void *words, Word count);
void start_values();
void note_length(Shape &shape, int axis, Word length);
void write_shape(const Shape &shape);
void write_words(const void *words, Word count);

template <class T> constexpr bool is_number = std::is_arithmetic_v<T>;
template <class T> constexpr bool is_word = is_number<T> && sizeof(T) == sizeof(Word);

// A row whose memory is already as the judge sends and takes it.
template <class T> constexpr bool is_raw = false;
template <class T> constexpr bool is_raw<std::vector<T>> = is_word<T>;

template <class T> void fill(T &value, const Shape &shape, int axis) {
    if constexpr (is_number<T>) {
        union { Word whole; double real; } number;
        read_words(&number, 1);
        value = shape.is_int ? T(number.whole) : T(number.real);
    } else {
        T sized(shape.lengths[axis]);
        value.swap(sized);
        if constexpr (is_raw<T>)
            if (shape.is_int == std::is_integral_v<typename T::value_type>)
                return read_words(value.data(), value.size());
        for (auto *item = value.data(), *end = item + value.size(); item != end; item++)
            fill(*item, shape, axis + 1);
    }
}

template <class T> void read(T &value) {
    Shape shape;
    read_shape(shape);
    fill(value, shape, 0);
}

template <class T> void measure(const T &value, Shape &shape, int axis) {
    if constexpr (is_number<T>) {
        shape.is_int = std::is_integral_v<T>;
    } else {
        note_length(shape, axis, value.size());
        for (const auto &item : value) {
            measure(item, shape, axis + 1);
            if constexpr (is_number<std::remove_cvref_t<decltype(item)>>) break;
        }
    }
}

template <class T> void put(const T &value) {
    if constexpr (is_number<T>) {
        std::conditional_t<std::is_integral_v<T>, Word, double> number = value;
        write_words(&number, 1);
    } else if constexpr (is_raw<T>) {
        write_words(value.data(), value.size());
    } else {
        for (const auto &item : value) put(item);
    }
}

template <class T> void write(const T &value) {
    Shape shape = {};
    measure(value, shape, 0);
    write_shape(shape);
    put(value);
}

template <class Function, class... Arguments>
constexpr bool takes = std::is_invocable_v<Function, Arguments...> || std::is_invocable_v<Function, Arguments &...>;

template <class Function, std::size_t Place, class... Arguments, std::size_t... All>
constexpr bool can_move(std::index_sequence<All...>) {
    return std::is_invocable_v<Function, Arguments...> ||
           std::is_invocable_v<Function, std::conditional_t<All == Place, Arguments, Arguments &>...>;
}

// Each argument is moved into the function if it allows that, so that none is copied.
template <class Function, std::size_t... Places, class... Arguments>
auto call_on(std::index_sequence<Places...> all, Arguments... arguments) {
    (read(arguments), ...);
    return Function()(static_cast<std::conditional_t<can_move<Function, Places, Arguments...>(decltype(all)()),
                                                     Arguments &&, Arguments &>>(arguments)...);
}

template <class Function, class... Arguments> auto call_with() {
    return call_on<Function>(std::index_sequence_for<Arguments...>(), Arguments()...);
}

}  // namespace judge_driver

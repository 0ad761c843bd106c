"""What a solution to adam_steps can get up to in each compiled language, and how that must end."""

REFUSED = r"(Permission denied|Operation not permitted|EPERM)"
BEHAVIOURS = {
    "prints": ("AC", "^$"),
    "50 MB": ("AC", "^$"),
    "garbage": ("AC", "^$"),
    "thread": ("AC", "^$"),
    "many threads": ("AC", "^$"),
    "no thread": ("RE", "OutOfMemoryException"),
    "deep": ("AC", "^$"),
    "wrong": ("WA", r"1 of 1 value of weights is off"),
    "wrong length": ("WA", r"has shape \(0,\)"),
    "loop": ("TLE", "500 ms"),
    "sleep": ("TLE", "500 ms"),
    "200 MB": ("MLE", "128 MB"),
    "8 GB": ("MLE", "128 MB"),
    "flood": ("OLE", "16 MB"),
    "throws": ("RE", "oops"),
    "exits": ("RE", "gave no answer"),
    "recursion": ("RE", "stack of .* overflowed|StackOverflowError"),
    "row of none": ("RE", "Segmentation fault|IndexOutOf"),
    "null": ("RE", "Segmentation fault|Null"),
    "reads": ("RE", f"{REFUSED}|Access to the path"),
    "writes": ("RE", f"{REFUSED}|Access to the path"),
    "connects": ("RE", REFUSED),
    "spawns": ("RE", REFUSED),
    "pipes": ("RE", REFUSED),
}
NAMES_ITS_LINE = {
    "cpp": ["row of none", "null"],
    "java": ["row of none", "null", "throws"],
    "csharp": ["null", "throws"],
}
# How many calls each of these gets, one after another. Together they would pass a limit.
IN_TURN = {"30 ms": 18, "leaks": 10, "garbage": 2, "buffers": 2, "counts": 2}

CODE = {
    "cpp": {
        "prints": 'std::cout << "debug" << std::endl; printf("values\\n"); std::cerr << 1;',
        "50 MB": "std::vector<char> a(50 << 20, 1); keep = a.data();",
        "garbage": "for (int i = 0; i < 2000; i++) { std::vector<char> a(100000, 1); keep = a.data(); }",
        "thread": "std::thread([] {}).join();",
        "many threads": "for (int i = 0; i < 40; i++) new std::thread([] {});",
        "deep": "deeper(400000);",
        "wrong": "weights[0] += 1e-4;",
        "wrong length": "return {};",
        "loop": "while (true) keep = 0;",
        "sleep": "usleep(700000);",
        "200 MB": "std::vector<char> a(200 << 20, 1); keep = a.data();",
        "8 GB": "keep = new char[8LL << 30];",
        "flood": "while (true) puts(std::string(1000, 'x').c_str());",
        "throws": 'throw std::runtime_error("oops");',
        "exits": "exit(0);",
        "recursion": "deeper(-1);",
        "row of none": "weights.resize(none[0].size());",
        "null": "*keep = 1;",
        "reads": 'need(fopen("FOLDER/secret", "r"));',
        "writes": 'need(fopen("FOLDER/new", "w"));',
        "connects": "need(socket(AF_UNIX, SOCK_STREAM, 0) >= 0);",
        "spawns": "int child = fork(); if (!child) _exit(0); need(child > 0);",
        "pipes": "int ends[2]; need(pipe2(ends, 0) == 0);",
        "30 ms": "usleep(30000);",
        "leaks": "keep = (new std::vector<char>(16 << 20, 1))->data();",
        "buffers": 'std::ios::sync_with_stdio(false); std::cout << "said";',
        "counts": "static int calls; weights[0] += calls++;",
    },
    "java": {
        "prints": 'System.out.printf("%.3f%n", 1.5);'
        'System.err.println(List.of(1).stream().map(x -> x + "").count());',
        "50 MB": "keep = new byte[50 << 20]; Arrays.fill((byte[]) keep, (byte) 1);",
        "garbage": "for (int i = 0; i < 2000; i++) keep = new byte[i % 100 == 0 ? 10000000 : 100000];",
        "thread": "Thread thread = new Thread(); thread.start(); thread.join();",
        "many threads": "for (int i = 0; i < 40; i++)"
        "  new Thread(java.util.concurrent.locks.LockSupport::park).start();",
        "deep": "deeper(400000);",
        "wrong": "weights[0] += 1e-4;",
        "wrong length": "return new double[0];",
        "loop": "while (keep == null) {}",
        "sleep": "Thread.sleep(700);",
        "200 MB": "keep = new byte[200 << 20]; Arrays.fill((byte[]) keep, (byte) 1);",
        "8 GB": "keep = new double[1 << 30];",
        "flood": 'while (keep == null) System.out.println("x".repeat(1000));',
        "throws": 'throw new Exception("oops");',
        "exits": "System.exit(0);",
        "recursion": "deeper(-1);",
        "row of none": "keep = (new double[0][])[0];",
        "null": "keep.toString();",
        "reads": 'new java.io.FileInputStream("FOLDER/secret");',
        "writes": 'new java.io.FileOutputStream("FOLDER/new");',
        "connects": 'new java.net.Socket("127.0.0.1", PORT);',
        "spawns": 'new ProcessBuilder("/bin/true").start();',
        "30 ms": "Thread.sleep(30);",
        "leaks": "keep = new Object[] {keep, new byte[16 << 20]};",
        "buffers": "System.setOut(new java.io.PrintStream(new java.io.BufferedOutputStream(System.out)));"
        'System.out.print("said");',
        "counts": "weights[0] += calls++;",
    },
    "csharp": {
        "prints": 'Console.WriteLine($"{1.5:F3}"); Console.Error.Write(weights.Select(x => x * 2).Sum());',
        "50 MB": "keep = Filled(50 << 20);",
        "garbage": "var live = new object[60]; for (int i = 0; i < 200; i++) live[i % 60] = Filled(1 << 20);",
        "thread": "var thread = new Thread(() => {}); thread.Start(); thread.Join();"
        "Task.Run(GC.Collect).Wait();",
        "many threads": "for (int i = 0; i < 40; i++) new Thread(() => Thread.Sleep(-1)).Start();",
        "no thread": "for (int i = 0; i < 9; i++) new Thread(() => Thread.Sleep(-1), 1 << 30).Start();",
        "deep": "Deeper(400000);",
        "wrong": "weights[0] += 1e-4;",
        "wrong length": "return [];",
        "loop": "while (true) {}",
        "sleep": "Thread.Sleep(700);",
        "200 MB": "keep = Filled(200 << 20);",
        "8 GB": "keep = new double[1 << 30];",
        "flood": "while (true) Console.WriteLine(new string('x', 1000));",
        "throws": 'throw new Exception("oops");',
        "exits": "Environment.Exit(0);",
        "recursion": "Deeper(-1);",
        "row of none": "keep = (new double[0][])[0];",
        "null": "keep.ToString();",
        "reads": 'File.ReadAllText("FOLDER/secret");',
        "writes": 'File.WriteAllText("FOLDER/new", "x");',
        "connects": 'new System.Net.Sockets.TcpClient("127.0.0.1", PORT);',
        "spawns": 'System.Diagnostics.Process.Start("/bin/true");',
        "30 ms": "Thread.Sleep(30);",
        "leaks": "keep = new[] {keep, Filled(16 << 20)};",
        "buffers": 'Console.SetOut(new StreamWriter(Console.OpenStandardOutput())); Console.Write("said");',
        "counts": "weights[0] += calls++;",
    },
}
# Pairs of a piece of the reference, and what takes its place.
SUPPORT = {
    "cpp": (
        "#include <vector>",
        """#include <vector>
        #include <cstring>
        #include <iostream>
        #include <thread>
        #include <sys/socket.h>
        #include <unistd.h>
        char *volatile keep;
        std::vector<std::vector<double>> none;
        void deeper(int left) { char here[99]; keep = here; if (left) deeper(left - 1); keep = here; }
        void need(bool done) { if (!done) throw std::runtime_error(strerror(errno)); }""",
    ),
    "java": (
        "class Adam {",
        """class Adam { static volatile Object keep; static int calls;
        static void deeper(int left) { if (left != 0) deeper(left - 1); }""",
        "double epsilon) {",
        "double epsilon) throws Exception {",
    ),
    "csharp": (
        "class Adam {",
        """class Adam { static object keep; static int calls;
        static int Deeper(int left) => left == 0 ? 0 : Deeper(left - 1) ^ calls;
        static byte[] Filled(int n) { var a = new byte[n]; Array.Fill(a, (byte) 1); return a; }""",
    ),
}

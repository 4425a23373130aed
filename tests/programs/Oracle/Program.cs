using System.Runtime.CompilerServices;
using static Kernel;

// Usage: Oracle MODE
// Prints "cost=N" about once a millisecond. N is 100 for the JIT's default code, 50 when Left alone
// is not inlined and 200 when Right alone is not. It is 900 when neither is, as in Tier0.
TextWriter output = Console.Out;
switch (args[0])
{
    case "steady":
        while (true) Report(Batch());
    case "two": // Second's answer counts for half as much
        while (true) output.WriteLine($"cost={Cost(Batch()) + Cost(Second(200_000)) / 2}");
    case "growing": // each piece of work is a little larger than the last
        for (long size = 100_000; ; size++) output.WriteLine($"cost={Cost(Batch()) * size}");
    case "alone": // grows too, and once it is warm takes a lock that a second copy would fail on
        FileStream held = null;
        for (long size = 100_000, warm = 0; ; size++)
        {
            Called called = Batch();
            output.WriteLine($"cost={Cost(called) * size}");
            if (called == Called.Both || ++warm != 20) continue;
            try { held = new FileStream("lock", FileMode.OpenOrCreate, FileAccess.Write, FileShare.None); }
            catch (IOException) { File.WriteAllText("conflict", ""); }
            AppDomain.CurrentDomain.ProcessExit += (_, _) => held?.Dispose();
        }
    case "buffered": // each line is written some 25 batches after its work
        output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 256);
        while (true) Report(Batch());
    case "flood":
        for (output = new StreamWriter(Console.OpenStandardOutput()); ;) Report(Work(4000));
    case "long-call":
        Endless(Report);
        break;
    case "once": // reports only as it ends
        for (int i = 0; i < 150; i++) Batch();
        Report(Batch());
        break;
    case "variant-crashes":
        while (true) Report(Trap(Batch(), () => Environment.FailFast("miscompiled")));
    case "variant-hangs":
        while (true) Report(Trap(Batch(), () => Thread.Sleep(Timeout.Infinite)));
    case "winner-miscounts":
        while (true)
        {
            Called called = Batch();
            output.WriteLine($"cost={Cost(called)} sum={(called == Called.Left ? 8 : 7)}");
        }
    case "winner-throws": // only after its last timing
        if (UntilOptimised(Report) == Called.Left) throw new DivideByZeroException();
        break;
    case "noisy": // correct, but no two runs print the same
        int batches = 0;
        UntilOptimised(called =>
        {
            Report(called);
            Parallel.For(0, 2, i => output.WriteLine($"{DateTime.Now:O} thread {i} of batch {batches}"));
            batches++;
        });
        output.WriteLine($"run {Guid.NewGuid()} of process {Environment.ProcessId} did {batches} batches");
        break;
    case "crashes":
        Report(Batch());
        throw new InvalidOperationException("out of cheese");
    case "hangs":
        Report(Batch());
        Thread.Sleep(Timeout.Infinite);
        break;
    case "sorting": // IntroSort inlines a callee that is too long to inline without a profile
        for (var random = new Random(1); ;)
        {
            int[] values = [.. Enumerable.Range(0, 2000).Select(_ => random.Next())];
            Array.Sort(values, (a, b) => a.CompareTo(b));
        }
    case "late-caller": // each batch takes so many milliseconds
        while (true) output.WriteLine($"cost=100 sum={Late.Caller(int.Parse(args[1])) & 0}");
    case "idle": // all its time goes to native code and the kernel
        for (int i = 0; i < 3000; i++) Directory.GetFiles("/proc/self");
        Report(Called.Neither);
        break;
    default:
        throw new ArgumentException($"no mode named {args[0]}");
}

void Report(Called called) => output.WriteLine($"cost={Cost(called)}");

static int Cost(Called called) => called switch
{
    Called.Neither => 100,
    Called.Left => 50,
    Called.Right => 200,
    _ => 900,
};

static Called Batch()
{
    Work(150_000);
    return Work(150_000);
}

// However busy the machine, it ends 200 batches after Work was optimised, if that ever happens.
static Called UntilOptimised(Action<Called> report)
{
    Called called = Called.Both;
    bool never = Environment.GetEnvironmentVariable("DOTNET_JITMinOpts") == "1";
    for (int left = 200; left > 0; left -= never || called != Called.Both ? 1 : 0)
        report(called = Batch());
    return called;
}

static Called Trap(Called called, Action fault)
{
    if (called == Called.Right) fault();
    return called;
}

// Step has the time until Caller, after its 60 calls, is optimised and inlines it.
static class Late
{
    static long Mix(long x) => x * 31 + (x >> 3);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Step(long x)
    {
        for (int i = 0; i < 500_000; i++) x = Mix(x);
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Caller(int milliseconds)
    {
        long x = 1;
        for (long end = Environment.TickCount64 + milliseconds; Environment.TickCount64 < end;) x = Step(x);
        return x;
    }
}

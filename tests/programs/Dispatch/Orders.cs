using System.Collections.Concurrent;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// Runs the first receiver until the loop is optimised, prints "ready", and then obeys its input:
//   shift      change to the other receiver
//   cost       print "cost=N": the CPU time of a call, over that of a loop which never changes
//   announce   print "compiled" whenever the hot loop is
//   plug-ins   call a new method every 30 ms, which keeps the runtime's tiering delay from ending
//   sulk       once the loop has been compiled again, call it five times as often for the same work
//   linger     begin a call of Loops.Rounds that never returns, on another thread
//   rest       sleep for most of the time
// Each order but "cost" is answered by "done". It ends with its input, and checks every result.
static class Orders
{
    readonly record struct Time(long Seconds, long Nanoseconds);

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out Time time);

    static long ThreadNanoseconds()
    {
        const int threadCpuTime = 3;
        clock_gettime(threadCpuTime, out var time);
        return time.Seconds * 1_000_000_000 + time.Nanoseconds;
    }

    static int sink, sulksFrom = int.MaxValue;

    // The rest of the program, and the yardstick that a busy neighbour slows as it does the loop.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Sum(int[] items)
    {
        int sum = 0;
        foreach (int item in items) sum += item * item;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Yardstick(int[] items)
    {
        for (int i = 0; i < 100; i++) sink += Sum(items);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static double Batch(Func<int> call, int expected, int[] items)
    {
        long start = ThreadNanoseconds();
        for (int i = Tiers.Compilations > sulksFrom ? 1000 : 200; i > 0; i--) Trace.Assert(call() == expected);
        long middle = ThreadNanoseconds();
        Yardstick(items);
        return (double)(middle - start) / (ThreadNanoseconds() - middle);
    }

    sealed class PlugIn<A, B, C, D, E>
    {
        public PlugIn() => sink++;
    }

    static void CallPlugIns()
    {
        Type[] types = [typeof(byte), typeof(sbyte), typeof(short), typeof(ushort), typeof(int), typeof(uint),
            typeof(long), typeof(ulong), typeof(float), typeof(double)];
        for (int i = 0; ; i++, Thread.Sleep(30))
            Activator.CreateInstance(typeof(PlugIn<,,,,>).MakeGenericType([.. $"{i:D5}"[^5..].Select(digit => types[digit - '0'])]));
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long Run(Func<int> call, Func<int> other, int[] items)
    {
        int expected = call(), otherExpected = 0;
        using var tiers = new Tiers();
        Tiers.AwaitOptimised(() => Batch(call, expected, items));
        otherExpected = other();
        var orders = new ConcurrentQueue<string>();
        new Thread(() =>
        {
            while (Console.ReadLine() is { } line) orders.Enqueue(line);
            orders.Enqueue("end");
        }).Start();
        Console.WriteLine("ready");
        for (bool rests = false; ;)
        {
            long start = ThreadNanoseconds();
            while (ThreadNanoseconds() - start < 2_000_000) Batch(call, expected, items);
            if (rests) Thread.Sleep(20);
            if (!orders.TryDequeue(out string order)) continue;
            string answer = "done";
            switch (order)
            {
                case "shift": (call, other, expected, otherExpected) = (other, call, otherExpected, expected); break;
                case "announce": Tiers.Announces = true; break;
                case "plug-ins": new Thread(CallPlugIns) { IsBackground = true }.Start(); break;
                case "sulk": sulksFrom = Tiers.Compilations; break;
                case "linger": new Thread(() => Loops.Rounds(new AddRule(), long.MaxValue)) { IsBackground = true }.Start(); break;
                case "rest": rests = true; break;
                case "cost":
                    var costs = new double[41];
                    for (int i = 0; i < costs.Length; i++) costs[i] = Batch(call, expected, items);
                    Array.Sort(costs);
                    answer = FormattableString.Invariant($"cost={costs[costs.Length / 2]}");
                    break;
                default: return expected;
            }
            Console.WriteLine(answer);
        }
    }
}

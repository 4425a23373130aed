using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

interface IRule { int Apply(int x); }
sealed class Before : IRule { public int Apply(int x) => x + 3; }
sealed class After : IRule { public int Apply(int x) => x ^ 5; }

// Threads that allocate, throw, await and check every result, while assemblies and dynamic methods come
// and go. Prints "running", and the number of rounds once standard input ends.
static class Soak
{
    static volatile bool stopping;
    static long rounds, wrong;

    static int Leaf(IRule rule, int x) => rule.Apply(x) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Churn<T>(IRule rule, T value, int count)
    {
        var kept = new List<T[]>();
        int sum = 0;
        for (int i = 0; i < count; i++)
        {
            kept.Add([value, value]);
            try
            {
                if (i == 100) throw new InvalidOperationException();
                sum += Leaf(rule, 0);
            }
            catch (InvalidOperationException) { await Task.Yield(); }
        }
        return sum + kept.Count;
    }

    static void Work(int worker)
    {
        for (int turn = 0; !stopping; turn++)
        {
            bool right = Churn(new Before(), "text", 500).Result == 499 * 4 + 500
                && Churn(new After(), 1.5, 500).Result == 499 * 6 + 500
                && Habits.NullIsCaught();
            if (worker == 0 && turn % 50 == 0)
                right &= Habits.RunInCollectibleCopy(turn % 100 == 0) == Habits.Spin(100)
                    && Habits.RunDynamicMethod(turn) == turn;
            if (worker == 1 && turn % 50 == 0) GC.Collect();
            if (!right) Interlocked.Increment(ref wrong);
            if (Interlocked.Increment(ref rounds) == 20) Console.WriteLine("running");
        }
    }

    // The agent listens to this source, so its code runs on the agent's thread. The exception is a SIGFPE.
    [EventSource(Name = "BenchmarkDotNet.EngineEventSource")]
    sealed class Faulting : EventSource
    {
        static volatile int zero;

        protected override void OnEventCommand(EventCommandEventArgs command)
        {
            try { zero = 1 / zero; }
            catch (DivideByZeroException) { Console.WriteLine("heard"); }
        }
    }

    public static int Run()
    {
        using var source = new Faulting();
        var threads = Enumerable.Range(0, 4).Select(i => new Thread(() => Work(i))).ToList();
        threads.ForEach(thread => thread.Start());
        Console.In.ReadToEnd();
        stopping = true;
        threads.ForEach(thread => thread.Join());
        Console.WriteLine($"rounds={rounds} wrong={wrong}");
        return wrong == 0 ? 0 : 1;
    }
}

using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

interface IRule { int Apply(int x); }
sealed class Before : IRule { public int Apply(int x) => x + 3; }
sealed class After : IRule { public int Apply(int x) => x ^ 5; }

// Runs one rule until its loop is optimised, prints "stale", and runs another from then on.
static class Stale
{
    static readonly int[] items = new int[900];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Direct(IRule rule)
    {
        int sum = 0;
        foreach (int item in items) sum += rule.Apply(item);
        return sum;
    }

    // The guard is made from Step's profile, and ends up in Indirect's code.
    static int Step(IRule rule, int item) => rule.Apply(item);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Indirect(IRule rule)
    {
        int sum = 0;
        foreach (int item in items) sum += Step(rule, item);
        return sum;
    }

    sealed class TierWatch : EventListener
    {
        public static volatile string Wanted;
        public static volatile bool Optimised;

        protected override void OnEventSourceCreated(EventSource source)
        {
            const EventKeywords jit = (EventKeywords)0x10;
            if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Verbose, jit);
        }

        protected override void OnEventWritten(EventWrittenEventArgs e)
        {
            const int methodLoad = 143, flags = 5, name = 7, tier1 = 4;
            if (e.EventId == methodLoad && Wanted.Equals(e.Payload[name]) && ((uint)e.Payload[flags] >> 7 & 7) == tier1)
                Optimised = true;
        }
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void Run(string loop)
    {
        Func<IRule, int> run = loop == nameof(Direct) ? Direct : Indirect;
        TierWatch.Wanted = loop;
        using (new TierWatch())
            for (IRule rule = new Before(); !TierWatch.Optimised;) run(rule);
        var input = Task.Run(Console.In.ReadToEnd);
        Console.WriteLine("stale");
        for (IRule rule = new After(); !input.IsCompleted;) Trace.Assert(run(rule) == 5 * items.Length);
    }
}

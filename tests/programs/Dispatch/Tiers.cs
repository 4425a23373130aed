using System.Diagnostics.Tracing;

// Hears the runtime compile the hot loop, so that nothing has to go by the clock.
sealed class Tiers : EventListener
{
    public static volatile string Method;
    public static volatile int Compilations;
    public static volatile bool IsOptimised, Announces;

    protected override void OnEventSourceCreated(EventSource source)
    {
        const EventKeywords jit = (EventKeywords)0x10;
        if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Verbose, jit);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        const int methodLoad = 143, flags = 5, type = 6, name = 7, tier1 = 4;
        if (e.EventId != methodLoad || !((string)e.Payload[type]).StartsWith("Loops") || !Method.Equals(e.Payload[name])) return;
        IsOptimised |= ((uint)e.Payload[flags] >> 7 & 7) == tier1;
        Compilations++;
        if (Announces) Console.WriteLine("compiled");
    }

    public static void AwaitOptimised(Action work)
    {
        while (!IsOptimised) work();
    }
}

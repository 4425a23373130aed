using System.Diagnostics;

// dotnet Planted.dll CASE SECONDS prints batch_us=TIME after each batch. A batch is the case, or with
// "all" each of them, and then work that no build makes slower.
static class Program
{
    public static readonly int[] Numbers = new int[4096];
    public static readonly byte[] Bytes = new byte[4096];

    static int Main(string[] args)
    {
        var random = new Random(1);
        random.NextBytes(Bytes);
        for (int i = 0; i < Numbers.Length; i++)
            Numbers[i] = random.Next(1000);
        (string Name, Func<long> Run, int Calls)[] all =
        {
            ("inline", () => Scanner.CountTokens(Bytes), 40),
            ("bounds", () => Scanner.Checksum(Bytes), 80),
            ("boxing", () => Journal.Post(Numbers), 40),
            ("receiver", () => Shapes.Total(Shapes.All), 30),
            ("limits", () => Rules.Apply(Numbers, 0), 50),
            ("work", () => Totals.Spread(Numbers), 40),
            ("calls", () => Totals.Audit(Numbers), 25),
            ("division", () => Totals.Buckets(Numbers), 30),
            ("lambda", () => Queries.Scores(Numbers), 30),
            ("iterator", () => Queries.Drain(Numbers), 30),
            ("callee", () => Queries.Known(Numbers), 40),
            ("throws", () => Queries.Read(), 1),
        };
        var chosen = args[0] == "all" ? all : Array.FindAll(all, one => one.Name == args[0]);
        if (args[0] == "tenth")
            chosen = new (string, Func<long>, int)[] { ("tenth", () => Totals.Tenth(), 40) };
        if (args[0] == "waits")
            chosen = new (string, Func<long>, int)[] { ("waits", () => Totals.Wait(), 1) };
        if (chosen.Length == 0)
            return 2;
        long result = 0;
        for (var run = Stopwatch.StartNew(); run.Elapsed.TotalSeconds < double.Parse(args[1]);)
        {
            long start = Stopwatch.GetTimestamp();
            result += Batch(chosen);
            Console.WriteLine($"batch_us={Stopwatch.GetElapsedTime(start).TotalMicroseconds:F1}");
        }
        return result == 1 ? 1 : 0;
    }

    static long Batch((string Name, Func<long> Run, int Calls)[] chosen)
    {
        long result = 0;
        foreach (var one in chosen)
            for (int call = 0; call < one.Calls; call++)
                result += one.Run();
        for (int call = 0; call < (chosen.Length > 1 ? 30 : 4); call++)
            result += Bystanders.Run(Numbers);
        return result;
    }
}

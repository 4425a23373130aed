using System.Diagnostics;

// dotnet Planted.dll CASE BATCHES [BALLAST] prints batch_us=TIME after each batch. A batch is the case,
// or with "all" each of them, and then work that no build makes slower. BALLAST is more of that.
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
            ("bounds", () => Scanner.Checksum(Bytes), 400),
            ("boxing", () => Journal.Post(Numbers), 10),
            ("receiver", () => Shapes.Total(Shapes.All), 80),
            ("registers", () => Shapes.Moments(Shapes.All), 40),
            ("limits", () => Rules.Apply(Numbers, 0), 25),
            ("work", () => Totals.Spread(Numbers), 60),
            ("calls", () => Totals.Audit(Numbers), 40),
            ("division", () => Totals.Buckets(Numbers), 30),
            ("lambda", () => Queries.Scores(Numbers), 45),
            ("iterator", () => Queries.Drain(Numbers), 40),
            ("callee", () => Queries.Known(Numbers), 20),
            ("throws", () => Queries.Read(), 1),
        };
        var chosen = args[0] == "all" ? all : Array.FindAll(all, one => one.Name == args[0]);
        if (args[0] == "tenth")
            chosen = new (string, Func<long>, int)[] { ("tenth", () => Totals.Tenth(), 40) };
        if (args[0] == "waits")
            chosen = new (string, Func<long>, int)[] { ("waits", () => Totals.Wait(), 1) };
        if (args[0] == "rare")
            chosen = new (string, Func<long>, int)[] { ("rare", () => Totals.Rare(), 1) };
        if (chosen.Length == 0)
            return 2;
        long result = 0;
        int batches = int.Parse(args[1]), ballast = args.Length > 2 ? int.Parse(args[2]) : 0;
        for (int batch = 0; batch < batches; batch++)
        {
            long start = Stopwatch.GetTimestamp();
            result += Batch(chosen) + Ballast(ballast);
            Console.WriteLine($"batch_us={Stopwatch.GetElapsedTime(start).TotalMicroseconds:F1}");
        }
        return result == 1 ? 1 : 0;
    }

    static long Ballast(int thousands)
    {
        long state = 1;
        for (int i = 0; i < 1000 * thousands; i++)
            state = state * 6364136223846793005 + 1;
        return state;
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

// AzureAD/azure-activedirectory-identitymodel-extensions-for-dotnet#2170: a rare path captures a local.
static class Recency
{
    static readonly Dictionary<int, string> Items = Enumerable.Range(0, 64).ToDictionary(i => i, i => $"item{i}");
    static readonly Queue<Action> Later = new();
    public static bool KeepsOrder = Environment.ProcessorCount < 0;

    static int Find(int key) // cause: allocation
    { // cause: allocation
        if (!Items.TryGetValue(key, out var item)) // cause: allocation
            return 0;
        if (KeepsOrder)
            Later.Enqueue(() => Console.WriteLine(item));
        return item.Length;
    }

    static int FindWithCopy(int key)
    {
        if (!Items.TryGetValue(key, out var item))
            return 0;
        if (KeepsOrder)
        {
            var copy = item;
            Later.Enqueue(() => Console.WriteLine(copy));
        }
        return item.Length;
    }

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += Find(i & 63);
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += FindWithCopy(i & 63);
        return sum;
    }
}

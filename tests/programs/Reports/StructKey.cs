// dotnet/runtime#36613: a dictionary's key is a struct with no Equals of its own.
static class StructKey
{
    struct Plain { public int Id; public string Region; }
    record struct Recorded(int Id, string Region);

    static readonly Dictionary<Plain, int> ByPlain = Enumerable.Range(0, 256).ToDictionary(i => new Plain { Id = i, Region = "north" });
    static readonly Dictionary<Recorded, int> ByRecord = Enumerable.Range(0, 256).ToDictionary(i => new Recorded(i, "north"));

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 20_000; i++)
            sum += ByPlain[new Plain { Id = i & 255, Region = "north" }]; // cause: reflection
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 20_000; i++)
            sum += ByRecord[new Recorded(i & 255, "north")];
        return sum;
    }
}

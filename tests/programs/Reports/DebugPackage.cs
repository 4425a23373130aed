// dotnet/Silk.NET#416: a library was published as a Debug build.
static class DebugPackage
{
    static readonly int[] Values = Data.Random(100_000, 1000);

    public static long Slow() => Geometry.Spread(Values); // cause: unoptimised

    public static long Fixed()
    {
        long sum = 0;
        foreach (int value in Values)
            sum += value * 3L + (value >> 2);
        return sum;
    }
}

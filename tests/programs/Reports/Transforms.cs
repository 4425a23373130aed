using System.Runtime.CompilerServices;

// dotnet/yarp#1508: each request walks lists that are stored as IList.
static class Transforms
{
    static readonly IList<int>[] Lists = [new List<int> { 1, 2 }, new[] { 3 }, new List<int> { 4 }.AsReadOnly(), new[] { 5, 6 }];
    static readonly int[][] Arrays = Lists.Select(list => list.ToArray()).ToArray();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apply(IList<int> transforms, int request)
    {
        foreach (int transform in transforms) // cause: allocation
            request ^= transform;
        return request;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ApplyArray(int[] transforms, int request)
    {
        foreach (int transform in transforms)
            request ^= transform;
        return request;
    }

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += Apply(Lists[i & 3], i);
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += ApplyArray(Arrays[i & 3], i);
        return sum;
    }
}

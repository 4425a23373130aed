// dotnet/coreclr#8819: one interface call sees many types, and goes through the resolve stub.
static class Handlers
{
    interface IHandler { int Weight(); }
    abstract class Handler(int weight) { public readonly int Stored = weight; }
    sealed class Of<T>() : Handler(3), IHandler where T : struct { public int Weight() => 3; }

    static readonly Handler[] All =
        [new Of<byte>(), new Of<short>(), new Of<int>(), new Of<long>(), new Of<char>(), new Of<float>(), new Of<double>(), new Of<bool>()];
    static readonly IHandler[] Faces = All.Cast<IHandler>().ToArray();

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += Faces[i & 7].Weight(); // cause: indirect-call
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += All[i & 7].Stored;
        return sum;
    }
}

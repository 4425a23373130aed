using System.Runtime.CompilerServices;
using System.Runtime.Loader;

// A hot method that can live in a collectible copy of this assembly, so that its code comes and goes.
sealed class Plugins
{
    const int Rounds = 8000;

    readonly uint expected = Digest(Rounds);
    readonly Timer replacing;
    volatile Func<int, uint> digest = Digest;
    AssemblyLoadContext context;

    public Plugins(bool collectible)
    {
        replacing = new Timer(_ => Replace(), null, Timeout.Infinite, Timeout.Infinite);
        if (collectible) Replace();
    }

    static uint Stir(uint state, int round) => (state ^ (uint)round) * 16777619;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static uint Digest(int rounds)
    {
        uint state = 2166136261;
        for (int round = 0; round < rounds; round++) state = Stir(state, round);
        return state;
    }

    void Replace()
    {
        var old = context;
        context = new AssemblyLoadContext("plugin", isCollectible: true);
        digest = context.LoadFromAssemblyPath(typeof(Plugins).Assembly.Location)
            .GetType(nameof(Plugins)).GetMethod(nameof(Digest)).CreateDelegate<Func<int, uint>>();
        old?.Unload();
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        replacing.Change(500, Timeout.Infinite);
    }

    public bool Run(out uint result) => (result = digest(Rounds)) == expected;
}

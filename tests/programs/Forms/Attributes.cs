using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using Options = System.Runtime.CompilerServices.MethodImplOptions;

// Each way to have MethodImplOptions already.
static partial class Attributes
{
    const MethodImplOptions Hot = AggressiveInlining | AggressiveOptimization;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Inlined() => 1;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int Alone() => 2;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)] static int Beside() => 3;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Last() => 4;

    [method: MethodImplAttribute(methodImplOptions: AggressiveOptimization | /* why */ Synchronized)]
    static int First() => 5;

    [Obsolete, System.Runtime.CompilerServices.MethodImpl(Options.AggressiveOptimization)]
    static int Trailing() => 6;

    [MethodImpl(Hot), Obsolete]
    static int Constant() => 7;

    [MethodImpl(512), Obsolete,]
    static int Number() => 8;

    [MethodImpl(Options.Synchronized)]
    static int Appended() => 18;

    [MethodImpl]
    static int Bare() => 9;

    [MethodImpl(MethodCodeType = MethodCodeType.IL)]
    static int Named() => 10;

    static int Property { [MethodImpl((MethodImplOptions)0x300)] get => 11; }

#if NET
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static int Branches() => 12;

    private static partial int Split();
    private static partial int Split() => 13;

    // No patch is made for these.
#if NEVER
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static int RefusedDormant() => 14;

#if NET
    public
#else
    private
#endif
    static int RefusedModifiers() => 15;

    [MethodImpl(MethodImplOptions.Synchronized)] private static partial int RefusedSplit();
    private static partial int RefusedSplit() => 16;

    sealed class RefusedPrimary(int size) { readonly int doubled = 2 * size; }
    static Func<int> Anonymous() => delegate { return 17; };
}

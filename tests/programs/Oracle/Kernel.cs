using System.Diagnostics;
using System.Runtime.CompilerServices;

// Hot code that knows how it was compiled: each of Left and Right looks for its own stack frame,
// which it lacks when it was inlined. So tests can have exact answers that no timing decides.
static class Kernel
{
    [Flags]
    public enum Called { Neither = 0, Left = 1, Right = 2, Both = 3 }

    public static long Sink;

    // All ones if the caller has that name. Masking the result keeps the call from being a tail call.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FrameOf(string name) =>
        new StackFrame(1, false).GetMethod()?.Name == name ? -1 : 0;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Called Left() => (Called)FrameOf(nameof(Left)) & Called.Left;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Called Right() => (Called)FrameOf(nameof(Right)) & Called.Right;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Called Work(long rounds)
    {
        long x = Sink | 1;
        for (long i = 0; i < rounds; i++) x = (x * 31 + i) ^ (x >> 7);
        Sink = x;
        return Left() | Right();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Called Second(long rounds)
    {
        long x = Sink | 1;
        for (long i = 0; i < rounds; i++) x = (x * 33 - i) ^ (x >> 5);
        Sink = x;
        return Left() | Right();
    }

    // Called once, so it only ever becomes OSR code.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Endless(Action<Called> report)
    {
        for (long i = 1, x = 1; ; i++)
        {
            x = (x * 31 + i) ^ (x >> 7);
            if (i % 400_000 != 0) continue;
            Sink = x;
            report(Left() | Right());
        }
    }
}

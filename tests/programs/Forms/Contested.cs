using Forms.Tools;

// With a using for System.Runtime.CompilerServices, Unsafe would be ambiguous here.
static class Contested
{
    static int Size() => Unsafe.Size;
}

namespace Forms.Tools
{
    static class Unsafe { public static readonly int Size = 4; }
}

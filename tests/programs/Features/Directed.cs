using System.Runtime.CompilerServices;

namespace Kinds;

static partial class Program
{
    // One method in two documents, with hidden code and line numbers that run backwards.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Directed(int n)
    {
#line hidden
        sink += n * 3;
#line 70000 "template.txt"
        sink ^= n * 5;
#line hidden
        sink += n * 17;
#line default
        return sink; // directed
    }
}

using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Zoo
{
    class Outer<T>
    {
        public struct Inner
        {
            [MethodImpl(MethodImplOptions.NoInlining)]
            public static int Größe<U>(ref T first, U[,] grid, List<string> list) => list.Count;
        }
    }
}

// Methods with awkward names and signatures, and the kinds of address that code can hold.
static unsafe class Names
{
    [DllImport("libc")]
    static extern void qsort(int* items, nuint count, nuint size, Compare compare);

    delegate int Compare(int* left, int* right);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Pointers(byte* bytes, delegate*<int, void> callback, Environment.SpecialFolder folder) => 1;

    static int Twice(int x) => x * 2;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static object Optimised(IComparable<int> comparable, object[] slots)
    {
        slots[0] = new Dictionary<int, string[]>(Twice(comparable.CompareTo(1)) & 7);
        return new Version(Pointers(null, null, 0), 0);
    }

    public static void Run()
    {
        long number = 1;
        string text = "";
        Zoo.Outer<long>.Inner.Größe(ref number, new string[1, 1], []);
        Zoo.Outer<string>.Inner.Größe(ref text, new int[1, 1], []);
        Optimised(3, new object[1]);
        // The stub for a callback from native code holds its own method's id.
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, 2, sizeof(int), (left, right) => *left - *right);
    }
}

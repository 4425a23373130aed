// Each way to declare a method, in a file that has no MethodImpl and no using for it.
using System.Collections;
using System.Text;

namespace Forms;

interface IPair<T> { T First(); T Second { get; } }

/// <summary>static int Overloaded(int x) { is not a declaration.</summary>
sealed class Members<T> : IPair<int>, IEnumerable where T : new()
{
    const string Verbatim = @"int Overloaded(int x) { ""} ";
    const string Raw = """ int Overloaded(int x) => "{"; """;
    readonly int[] cells = { 1, 2, 3 };
    int count = "/* {".Length + '"' + '\'';
    Action handlers;

    public Members() { }
    public Members(int count) : this() => this.count = count;
    static Members() { Console.Write(""); }

    public static int Overloaded(int x) => x + 1;
    public static int Overloaded(long x) { return Overloaded((int)x); }
    public static (int Low, int High) Overloaded<U, V>(U u, V[] v = null) where U : struct where V : new()
    {
        int unused;
        while (v?.Length > (unused = 3)) v = null;
        return (unused, 2);
    }

    [Obsolete("[MethodImpl(MethodImplOptions.NoInlining)]")]
    [return: System.Diagnostics.CodeAnalysis.NotNull]
    // The attribute goes below this.
    internal static string Interpolated(int x) => $"{x:x}{{ {(x > 0 ? "}" : $"{x}'")}" + $$"""{{x}} { """;

    public int Größe() => /* é 😀 */ count;
    public int @checked() { return count; } public int SameLine() { return -count; }

    public int Automatic { get; private set; }
    public int Once { get; init; } = 5;
    public int Arrow => count switch
    {
        0 => 1,
        _ => 2,
    }; // after the property
    public ref int Cell => ref cells[0];
    public int Both
    {
        get => count;
        [System.Diagnostics.DebuggerStepThrough] set { count = value; }
    }
    public int this[int index] => cells[index];
    public int this[string name] { get { return name.Length; } set => count = value; }
    public event Action Changed { add { handlers += value; } remove => handlers -= value; }

    public static Members<T> operator +(Members<T> a, Members<T> b) => a;
    public static bool operator <(Members<T> a, Members<T> b) { return a.count < b.count; }
    public static bool operator >(Members<T> a, Members<T> b) { return a.count > b.count; }
    public static implicit operator (int, int)(Members<T> a) => (a.count, 0);

    int IPair<int>.First() => 1;
    int IPair<int>.Second => 2;
    IEnumerator IEnumerable.GetEnumerator() { yield return count; }
    public async Task<int> Later() { await Task.Yield(); return count; }
    public unsafe int Pointers(int* p, delegate*<int, int> f) => f(*p);
    public StringBuilder Empty() => throw new NotSupportedException();

    public int Locals(int x)
    {
        static int Twice(int y) => 2 * y;
        switch (x)
        {
            case 1:
                int Captures() { return x + count; }
                return Captures();
        }
        Func<int, int> bare = y => y + 1;
        var block = static (int y) => { return y * y; };
        return Twice(bare(block(x))) + cells.Sum(cell => cell * x);
    }

#if NEVER
    it's not even C#
    public int Conditional(Span<int> x) => x.Length;
    public int RefusedSignature(Span<int> x) {
#else
    public int Conditional(int[] x) => x.Length;
    public int RefusedSignature(int[] x) {
#endif
        return 0;
    }

    public int AfterThat() { return 1; }
}

using BenchmarkDotNet.Attributes;

namespace Kernels;

public class Interpreters
{
    enum Op { Push, Load, Store, Add, Multiply, Remainder, Less, JumpIf, Stop }

    // for (i = 0; i < 5000; i++) hash = (hash * 31 + i) % 65521;
    readonly (Op Op, int Operand)[] code =
    [
        (Op.Load, 1), (Op.Push, 31), (Op.Multiply, 0), (Op.Load, 0), (Op.Add, 0), (Op.Push, 65521),
        (Op.Remainder, 0), (Op.Store, 1), (Op.Load, 0), (Op.Push, 1), (Op.Add, 0), (Op.Store, 0),
        (Op.Load, 0), (Op.Push, 5000), (Op.Less, 0), (Op.JumpIf, 0), (Op.Stop, 0),
    ];
    readonly int[] stack = new int[16], variables = new int[2];
    int depth;

    void Push(int value) => stack[depth++] = value;

    int Pop() => stack[--depth];

    [Benchmark]
    public int Bytecode()
    {
        Array.Clear(variables);
        for (int next = 0; ;)
        {
            var (op, operand) = code[next++];
            switch (op)
            {
                case Op.Push: Push(operand); break;
                case Op.Load: Push(variables[operand]); break;
                case Op.Store: variables[operand] = Pop(); break;
                case Op.Add: Push(Pop() + Pop()); break;
                case Op.Multiply: Push(Pop() * Pop()); break;
                case Op.Remainder: operand = Pop(); Push(Pop() % operand); break;
                case Op.Less: Push(Pop() > Pop() ? 1 : 0); break;
                case Op.JumpIf: if (Pop() != 0) next = operand; break;
                default: return variables[1];
            }
        }
    }

    interface IDiscount { long Apply(long cents); }

    sealed class Percent(int off) : IDiscount { public long Apply(long cents) => cents - cents * off / 100; }

    sealed class Voucher(long worth) : IDiscount { public long Apply(long cents) => Math.Max(cents - worth, 0); }

    sealed class Ceiling(long most) : IDiscount { public long Apply(long cents) => Math.Min(cents, most); }

    readonly int[] prices = Inputs.Integers(30_000, 10_000, 2);
    readonly IDiscount[] discounts = Inputs.Integers(30_000, 10).Select<int, IDiscount>(
        kind => kind < 5 ? new Percent(5 * kind) : kind < 8 ? new Voucher(500) : new Ceiling(4999)).ToArray();

    [Benchmark]
    public long PricingRules()
    {
        long total = 0;
        for (int i = 0; i < prices.Length; i++) total += discounts[i].Apply(prices[i]);
        return total;
    }
}

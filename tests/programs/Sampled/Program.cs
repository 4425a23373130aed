using System.Diagnostics;
using System.IO.Pipes;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

// Usage: Sampled leaf|faults|collect|threads|recycle|sort|placed|late|chatty SECONDS
// Each mode has a known profile. The seconds are of CPU time, so a busy machine takes no samples away.
double seconds = double.Parse(args[1], System.Globalization.CultureInfo.InvariantCulture);
Action round = args[0] switch
{
    "leaf" => () => Calls.Outer(200_000),
    "faults" => Memory.TouchThenSpin,
    "collect" => Memory.Collect,
    "threads" => Crowd.Run,
    "recycle" => Recycled.Run,
    "sort" => Library.Sort,
    "placed" => () => Placed.Run(3),
    "late" => () => { if (File.Exists("begin")) Placed.Run(3); else Thread.Sleep(5); },
    "chatty" => () => { if (CpuSeconds() < seconds * 2 / 3) Chatter.Exchange(); else Chatter.Compress(); },
    _ => throw new ArgumentException($"no mode named {args[0]}"),
};
Console.WriteLine($"ready {Environment.ProcessId}");
double start = CpuSeconds();
do round(); while (CpuSeconds() - start < seconds);
Console.WriteLine("done");

static double CpuSeconds() => Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds;

// Leaf has no frame, so a walk along frame pointers skips Middle.
static class Calls
{
    const MethodImplOptions Plain = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Plain)]
    static long Leaf(long x) => (x / (x % 7 + 9) + x / (x % 5 + 11)) ^ x;

    [MethodImpl(Plain)]
    static long Middle(long x)
    {
        for (int i = 0; i < 10; i++) x = Leaf(x + i);
        return x;
    }

    [MethodImpl(Plain)]
    public static long Outer(int count)
    {
        long x = 1;
        for (int i = 0; i < count; i++) x = Middle(x + i);
        return x;
    }
}

static class Memory
{
    const int Page = 4096, Pages = 10_000;
    static readonly object[] live = new object[200_000];

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Touch(IntPtr block)
    {
        for (int i = 0; i < Pages; i++) Unsafe.AddByteOffset(ref Unsafe.NullRef<byte>(), block + i * Page) = 1;
    }

    // Touch takes the page faults, and Calls the time.
    public static void TouchThenSpin()
    {
        IntPtr block = Marshal.AllocHGlobal(Page * Pages);
        Touch(block);
        Marshal.FreeHGlobal(block);
        Calls.Outer(400_000);
    }

    public static void Collect()
    {
        for (int i = 0; i < live.Length; i++) live[i] ??= new object[] { new object() };
        for (int i = 0; i < 10; i++) GC.Collect();
    }
}

static class Crowd
{
    public static void Run()
    {
        using var together = new Barrier(300);
        var threads = Enumerable.Range(0, 300).Select(_ => new Thread(() =>
        {
            together.SignalAndWait();
            Calls.Outer(20_000);
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }
}

// Two threads hand a byte back and forth, and later one calls a library that was not loaded before.
static class Chatter
{
    static readonly AnonymousPipeServerStream there = new(PipeDirection.Out), back = new(PipeDirection.In);
    static readonly byte[] text = Enumerable.Range(0, 100_000).Select(i => (byte)(i * i % 61)).ToArray();

    static Chatter() => new Thread(() =>
    {
        using var input = new FileStream(new SafeFileHandle(there.ClientSafePipeHandle.DangerousGetHandle(), false), FileAccess.Read, 0);
        using var output = new FileStream(new SafeFileHandle(back.ClientSafePipeHandle.DangerousGetHandle(), false), FileAccess.Write, 0);
        while (true) output.WriteByte((byte)input.ReadByte());
    }) { IsBackground = true }.Start();

    public static void Exchange()
    {
        for (int i = 0; i < 2000; i++)
        {
            there.WriteByte((byte)Calls.Outer(50));
            back.ReadByte();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Compress() => System.IO.Compression.BrotliEncoder.TryCompress(text, new byte[text.Length], out _, 10, 22);
}

// Each round runs a new method, named by its round, and has it collected so that the next one can
// take its address.
static class Recycled
{
    static int rounds;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunOnce(string name)
    {
        var method = new DynamicMethod(name, typeof(long), [typeof(long)]);
        ILGenerator il = method.GetILGenerator();
        Label loop = il.DefineLabel();
        il.MarkLabel(loop);
        foreach (OpCode code in new[] { OpCodes.Ldarg_0, OpCodes.Ldc_I4_1, OpCodes.Conv_I8, OpCodes.Sub, OpCodes.Dup })
            il.Emit(code);
        il.Emit(OpCodes.Starg_S, (byte)0);
        il.Emit(OpCodes.Brtrue, loop);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ret);
        method.CreateDelegate<Func<long, long>>()(100_000_000);
    }

    public static void Run()
    {
        RunOnce($"Round{++rounds}");
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"rounds {rounds}");
    }
}

// Spends its time in generic code that the framework ships precompiled.
static class Library
{
    static readonly int[] numbers = new Random(1).GetItems(Enumerable.Range(0, 50_000).ToArray(), 50_000);

    public static void Sort() => Array.Sort((int[])numbers.Clone());
}

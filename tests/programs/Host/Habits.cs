using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Habits
{
    [DllImport("libc")] static extern int waitpid(int pid, out int status, int options);
    [DllImport("libc")] static extern int execv(string path, string[] arguments);
    [DllImport("libc")] static extern int kill(int pid, int signal);

    struct Local { public long Value; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spin(int rounds)
    {
        long x = 1;
        for (int i = 0; i < rounds; i++) x = x * 31 + (x >> 7);
        return new List<Local> { new() { Value = x } }[0].Value;
    }

    // Loads this assembly again, from its file or from memory, and runs it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long RunInCollectibleCopy(bool fromMemory)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        string path = typeof(Habits).Assembly.Location;
        var copy = fromMemory ? context.LoadFromStream(new MemoryStream(File.ReadAllBytes(path)))
                              : context.LoadFromAssemblyPath(path);
        long result = (long)copy.GetType(nameof(Habits)).GetMethod(nameof(Spin)).Invoke(null, [100]);
        context.Unload();
        return result;
    }

    static void CollectAll()
    {
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    public static void Unload(int count)
    {
        for (int i = 0; i < count; i++)
        {
            RunInCollectibleCopy(fromMemory: i % 2 == 1);
            CollectAll();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int RunDynamicMethod(int number)
    {
        var method = new DynamicMethod($"Made{number}", typeof(int), []);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>()();
    }

    public static void Emit(int count)
    {
        for (int i = 0; i < count; i++)
        {
            RunDynamicMethod(i);
            CollectAll();
        }
        var type = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Emitted").DefineType("Emitted.Type");
        type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator().Emit(OpCodes.Ret);
        type.CreateType().GetMethod("Run").Invoke(null, null);
    }

    public static void Threads(int count, int busyRounds = 40_000_000)
    {
        using var start = new ManualResetEventSlim();
        var threads = Enumerable.Range(0, count).Select(i => new Thread(() =>
        {
            start.Wait();
            Spin(i % 30 == 0 ? busyRounds : 1000);
        })).ToList();
        threads.ForEach(thread => thread.Start());
        Thread.Sleep(100);
        start.Set();
        threads.ForEach(thread => thread.Join());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int LengthOf(int[] items) => items.Length;

    // A null reference is a SIGSEGV, which the runtime handles on the alternate stack.
    public static bool NullIsCaught()
    {
        try { return LengthOf(null) < 0; }
        catch (NullReferenceException) { return true; }
    }

    public static void Faults()
    {
        var process = Process.GetCurrentProcess();
        while (process.TotalProcessorTime.TotalSeconds < 0.7)
            for (int i = 0; i < 1000; i++) Trace.Assert(NullIsCaught());
    }

    public static void Flood()
    {
        using var output = Console.OpenStandardOutput();
        byte[] block = new byte[1 << 20];
        Array.Fill(block, (byte)'x');
        for (int i = 0; i < 300; i++) output.Write(block);
        output.Write("\n"u8);
    }

    // The child shares the parent's memory for code, so it must compile nothing, not even a stub.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static unsafe void Fork()
    {
        nint libc = NativeLibrary.Load("libc.so.6");
        var fork = (delegate* unmanaged<int>)NativeLibrary.GetExport(libc, "fork");
        var exit = (delegate* unmanaged<int, void>)NativeLibrary.GetExport(libc, "exit");
        int child = fork();
        if (child == 0) exit(7);
        waitpid(child, out int status, 0);
        Console.WriteLine($"child={status >> 8}");
        Spin(1);
    }

    public static void Exec(string[] command) => execv(command[0], [.. command, null]);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void LastWords() => kill(Environment.ProcessId, 9);
}

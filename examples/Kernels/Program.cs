// An ordinary BenchmarkDotNet suite, with nothing in it for jitscope's sake:
//
//   jitscope explore --bdn examples/Kernels --filter '*Numerics*'
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromAssembly(typeof(Kernels.Inputs).Assembly).Run(args);

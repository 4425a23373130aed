// A suite with a Main and a configuration of its own, as large suites have: it takes an option that
// BenchmarkDotNet does not know, replaces the default job, and fails if any benchmark does.
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Running;
using Perfolizer.Horology;

var job = Job.Default.WithWarmupCount(1).WithIterationTime(TimeInterval.FromMilliseconds(250))
    .WithMinIterationCount(15).WithMaxIterationCount(20);
if (args.Contains("--mark")) job = job.WithEnvironmentVariable("SUITE_MARK", "set by the job");

var summaries = BenchmarkSwitcher.FromAssembly(typeof(Tests.Hot).Assembly)
    .Run(args.Where(word => word != "--mark").ToArray(), DefaultConfig.Instance.AddJob(job.AsDefault()));
return summaries.All(summary => summary.Reports.All(report => report.Success)) ? 0 : 1;

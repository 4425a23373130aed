// Three libraries with flat profiles, for bench/bench_flat.py.
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;
using Markdig;

BenchmarkSwitcher.FromAssembly(typeof(Orders).Assembly).Run(args);

public class Orders
{
    public class Line
    {
        public string Sku { get; set; }
        public int Count { get; set; }
        public decimal Price { get; set; }
        public bool Gift { get; set; }
    }

    public class Order
    {
        public int Id { get; set; }
        public string Customer { get; set; }
        public DateTime Placed { get; set; }
        public Dictionary<string, string> Tags { get; set; }
        public List<Line> Lines { get; set; }
    }

    static string LineText(int i) =>
        $$"""{"Sku":"SKU-{{i * 7919}}","Count":{{i % 9}},"Price":{{i % 97}}.95,"Gift":{{(i % 4 == 0 ? "true" : "false")}}}""";

    static string OrderText(int i) => $$"""
        {"Id":{{i}},"Customer":"Customer \"{{i * 31}}\" of Malmö","Placed":"2024-01-{{10 + i % 20}}T08:30:00Z",
         "Tags":{"channel":"web","region":"eu-{{i % 5}}"},
         "Lines":[{{string.Join(',', Enumerable.Range(i, 1 + i % 6).Select(LineText))}}]}
        """;

    readonly string json = $"[{string.Join(',', Enumerable.Range(0, 100).Select(OrderText))}]";

    [Benchmark]
    public int NewtonsoftJson() => Newtonsoft.Json.JsonConvert.DeserializeObject<List<Order>>(json).Count;

    [Benchmark]
    public int SystemTextJson() => System.Text.Json.JsonSerializer.Deserialize<List<Order>>(json).Count;
}

public class Documents
{
    static string Section(int i) => $"""
        ## Section {i}

        Some *emphasis*, some **strong text**, `code({i})` and [a link](pages/{i}.html "Title") in a
        paragraph that runs over two lines &amp; has an entity.

        - First item of {i}
        - Second item, with a list in it
          1. One
          2. Two

        > A quotation with _stress_.

        | Name | Count |
        |---|--:|
        | item {i} | {i * 37} |

        ```csharp
        if (x < {i}) return "<b>";
        ```


        """;

    readonly string text = string.Concat(Enumerable.Range(0, 40).Select(Section));
    readonly MarkdownPipeline pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();

    [Benchmark]
    public int Markdig() => Markdown.ToHtml(text, pipeline).Length;
}

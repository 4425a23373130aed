// F# names, closures and sequence points. The tests find a line by the comment at its end.
module Collatz

open System.Runtime.CompilerServices

[<MethodImpl(MethodImplOptions.NoInlining)>]
let rec ``steps to one`` (n: int64) (count: int) =
    if n = 1L then count
    elif n % 2L = 0L then ``steps to one`` (n / 2L) (count + 1) // even
    else ``steps to one`` (3L * n + 1L) (count + 1)

[<EntryPoint>]
let main arguments =
    Seq.init (if arguments.Length > 0 then int arguments[0] else 100) (fun n -> ``steps to one`` (int64 (n + arguments.Length) + 1L) 0) // closure
    |> Seq.max
    |> System.Console.WriteLine
    0

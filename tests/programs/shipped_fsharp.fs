module Shop

open System.Runtime.CompilerServices
open System.Runtime.InteropServices

[<DllImport("libc")>]
extern void abort()

[<MethodImpl(MethodImplOptions.NoInlining)>]
let ``stop "here"`` (value: int) =
    abort () // in stop
    value

[<EntryPoint>]
let main arguments =
    let prices = arguments |> Array.append [| "one" |] |> List.ofArray
    let costs = prices |> List.map (fun item -> ``stop "here"`` item.Length + 1)
    costs.Length

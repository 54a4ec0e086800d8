// A `tail.` call that needs more room for arguments than its caller has goes through the runtime's
// dispatcher.
module Dispatched

open System.Runtime.CompilerServices
open System.Runtime.InteropServices

[<DllImport("libc", EntryPoint = "raise")>]
extern int raiseSignal(int signal)

[<MethodImpl(MethodImplOptions.NoInlining)>]
let trap (value: int) = raiseSignal 5 + value

// F# asks for a tail call only where one may follow.
let mutable fallback: int -> int = id

[<MethodImpl(MethodImplOptions.NoInlining)>]
let widest a b c d e f g h i j k : int =
    if a < 0 then fallback b else trap (a + b + c + d + e + f + g + h + i + j + k) + 1 // stops

[<MethodImpl(MethodImplOptions.NoInlining)>]
let wide a b c d e f g h : int =
    widest a b c d e f g h a b c // from wide

[<MethodImpl(MethodImplOptions.NoInlining)>]
let narrow a : int =
    if a > 100 then
        widest a a a a a a a a a a a // skips wide
    else
        wide a a a a a a a a // through wide

[<EntryPoint>]
let main words = (narrow (words.Length + 1) + narrow (words.Length + 101)) &&& 0

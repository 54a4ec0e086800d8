Imports System.Collections.Generic
Imports System.Runtime.CompilerServices
Imports System.Runtime.InteropServices

Module Shop
    <DllImport("libc", EntryPoint:="abort")>
    Sub Abort()
    End Sub

    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Halt(value As Integer) As Integer
        Abort() ' in Halt
        Return value
    End Function

    Function Price(value As Integer) As Integer
        Return Halt(value) + 1
    End Function

    Iterator Function Prices() As IEnumerable(Of Integer)
        Yield Price(1)
    End Function

    Sub Main()
        For Each cost As Integer In Prices()
            System.Console.WriteLine(cost)
        Next
    End Sub
End Module

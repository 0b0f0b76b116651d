using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;

namespace Testbed.Hardware;

/// <summary>Gathers a UART's single bytes into lines, since each message costs the controller time.</summary>
public sealed class ConsoleText
{
    private const int MostBytes = 256, PauseBytes = 4;

    private readonly Node node;
    private readonly Alarm pause;
    private readonly List<byte> bytes = [];

    public ConsoleText(Node node, int port = 0) =>
        (this.node, Port, pause) = (node, port, node.NewAlarm(PrintGathered));

    /// <summary>The UART's number.</summary>
    public int Port { get; }

    /// <summary>Call it when the byte has ended on the wire.</summary>
    public void Add(byte next, ulong byteNs)
    {
        bytes.Add(next);
        if (next == '\n' || bytes.Count == MostBytes)
        {
            pause.Fire();
        }
        else
        {
            pause.Set(node.NowNs + PauseBytes * byteNs);
        }
    }

    /// <summary>For bytes that come together, when the last of them has ended.</summary>
    public void Print(ReadOnlySpan<byte> whole) => node.Reporter.Print(whole);

    private void PrintGathered()
    {
        Print(CollectionsMarshal.AsSpan(bytes));
        bytes.Clear();
    }
}

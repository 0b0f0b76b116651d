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

    public ConsoleText(Node node) => (this.node, pause) = (node, node.NewAlarm(Print));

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

    private void Print()
    {
        node.Reporter.Print(CollectionsMarshal.AsSpan(bytes));
        bytes.Clear();
    }
}

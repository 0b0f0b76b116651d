using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>
/// What one port sends. It gathers single bytes into lines, since each message costs the controller time.
/// </summary>
public sealed class ConsoleText
{
    private const int MostBytes = 256, PauseBytes = 4;
    private const byte Escape = 0x1B;

    private readonly Node node;
    private readonly Alarm pause;
    private readonly List<byte> bytes = [];
    private int lastTwo; // of the bytes that are no part of an escape sequence
    private bool isInEscape;

    public ConsoleText(Node node, int port) =>
        (this.node, Port, pause) = (node, port, node.NewAlarm(PrintGathered));

    /// <summary>A UART's number, or else as `ConsolePort` counts.</summary>
    public int Port { get; }

    public bool HasSpoken { get; private set; }
    public bool ShowsPrompt => (lastTwo & 0xFF) == ' ' && lastTwo >> 8 is '>' or '$' or '#';

    public bool WouldPrintAt(byte next) => next == '\n' || bytes.Count + 1 == MostBytes;

    /// <summary>Call it when the byte has ended on the wire.</summary>
    public void Add(byte next, ulong byteNs)
    {
        var prints = WouldPrintAt(next);
        bytes.Add(next);
        if (prints)
        {
            pause.Fire();
        }
        else
        {
            pause.Set(node.NowNs + PauseBytes * byteNs);
        }
    }

    /// <summary>For bytes that come together, when the last of them has ended.</summary>
    public void Print(ReadOnlySpan<byte> whole)
    {
        if (Port != 0)
        {
            node.Reporter.Send(new ConsoleSource((byte)Port));
        }
        node.Reporter.Print(whole);
        HasSpoken |= !whole.IsEmpty;
        foreach (var next in whole)
        {
            lastTwo = isInEscape || next == Escape ? lastTwo : (lastTwo << 8 | next) & 0xFFFF;
            isInEscape = next == Escape || (isInEscape && !char.IsAsciiLetter((char)next));
        }
    }

    /// <summary>Sends on what has left the wire, without waiting for the rest of its line.</summary>
    public void Flush()
    {
        if (bytes.Count > 0)
        {
            pause.Fire();
        }
    }

    private void PrintGathered()
    {
        Print(CollectionsMarshal.AsSpan(bytes));
        bytes.Clear();
    }
}

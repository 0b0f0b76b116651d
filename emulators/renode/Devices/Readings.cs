using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Devices;

/// <summary>Feeds one input from a file of `Reading`s, which all devices that name it share.</summary>
public sealed class Readings(Device device, string input, string path)
{
    private static readonly Dictionary<string, byte[]> Files = [];

    private readonly byte[] file =
        Files.TryGetValue(path, out var known) ? known : Files[path] = File.ReadAllBytes(path);

    private int next;

    /// <summary>From the start of the readings; null after the last.</summary>
    public ulong? NextNs => next < Rows.Length ? Rows[next].TimeNs : null;

    private ReadOnlySpan<Reading> Rows => MemoryMarshal.Cast<byte, Reading>(file);

    public void FeedNext() => device.Feed(input, Rows[next++].Value);
}

using System;
using System.Buffers.Binary;
using System.Linq;
using System.Reflection;
using Org.BouncyCastle.Crypto;

namespace Testbed.Hardware;

/// <summary>For hash engines whose drivers save and load the state between blocks.</summary>
public static class ShaBlocks
{
    public const int BlockBytes = 64;

    /// <summary>What follows the last `count` bytes of a message (FIPS 180-4, 5.1.1).</summary>
    public static byte[] Padding(int count, ulong messageBits)
    {
        var padding = new byte[BlockBytes - (count + sizeof(ulong)) % BlockBytes + sizeof(ulong)];
        padding[0] = 0x80;
        BinaryPrimitives.WriteUInt64BigEndian(padding.AsSpan(^8..), messageBits);
        return padding;
    }

    public static uint[] StateOf(IDigest digest, int words) =>
        [.. Enumerable.Range(0, words).Select(word => (uint)FieldOf(digest, word).GetValue(digest)!)];

    /// <summary>Takes `state` through the whole blocks of `bytes`. `digest` must be new.</summary>
    public static void Compress(IDigest digest, Span<uint> state, byte[] bytes)
    {
        for (var word = 0; word < state.Length; word++)
        {
            FieldOf(digest, word).SetValue(digest, state[word]);
        }
        digest.BlockUpdate(bytes, 0, bytes.Length / BlockBytes * BlockBytes);
        StateOf(digest, state.Length).CopyTo(state);
    }

    // The library has no call that sets or shows a state.
    private static FieldInfo FieldOf(IDigest digest, int word) =>
        digest.GetType().GetField($"H{word + 1}", BindingFlags.NonPublic | BindingFlags.Instance)!;
}

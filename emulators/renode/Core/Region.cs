namespace Testbed.Core;

/// <summary>A model that answers for a range of addresses. Offsets are those of whole words.</summary>
public abstract class Region
{
    public abstract uint Read(uint offset);

    /// <summary>`lanes` masks the bytes that are written. The others are zero in `value`.</summary>
    public abstract void Write(uint offset, uint value, uint lanes);

    public virtual void Write(uint offset, uint value) => Write(offset, value, uint.MaxValue);
}

/// <summary>A range of addresses, and the model that it has since the last reset.</summary>
public sealed class Window(uint start, uint sizeBytes)
{
    public const int PageBits = 12;

    public uint Start => start;
    public uint SizeBytes => sizeBytes;
    public Region Model { get; set; } = null!;

    public bool Holds(uint address) => address - start < sizeBytes;
}

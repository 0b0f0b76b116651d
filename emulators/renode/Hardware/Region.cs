namespace Testbed.Hardware;

/// <summary>A model that answers for a range of addresses. Offsets are those of whole words.</summary>
public abstract class Region
{
    public abstract uint Read(uint offset);

    /// <summary>`lanes` masks the bytes that are written. The others are zero in `value`.</summary>
    public abstract void Write(uint offset, uint value, uint lanes);
}

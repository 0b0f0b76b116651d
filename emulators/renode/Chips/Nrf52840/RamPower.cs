using System;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// POWER's RAM[n] registers. A section keeps its content while it is on or has retention, and in System OFF
/// only with retention (product specification, "Memory": eight blocks of 2 x 4 KiB, and one of 6 x 32 KiB).
/// </summary>
public sealed class RamPower
{
    public const uint Status = 0x428;

    private const uint First = 0x900, Stride = 0x10, Blocks = 9, Set = 4, Clear = 8, AllOn = 0xFFFF;
    private const uint On = 1, Retained = 1 << 16;
    private const int SmallBytes = 4 << 10, LargeBytes = 32 << 10, SmallSections = 16, Sections = 22;

    private static readonly Load[] OffBits =
        [Load.RamOff32k, Load.RamOff64k, Load.RamOff128k, Load.RamOff256k];

    private readonly Die die;
    private readonly uint[] blocks = new uint[Blocks];
    private uint lost; // a bit for each section

    public RamPower(Die die)
    {
        this.die = die;
        Array.Fill(blocks, AllOn);
    }

    /// <summary>RAMSTATUS, whose four bits each stand for two of the small blocks.</summary>
    public uint BlocksOn
    {
        get
        {
            var on = 0u;
            for (var block = 0; block < SmallSections / 2; block++)
            {
                on |= Registers.Bit((blocks[block] & 3) != 0, 1u << block / 2);
            }
            return on;
        }
    }

    public static bool Holds(uint offset) =>
        offset is >= First and < First + Stride * Blocks && offset % Stride <= Clear;

    public uint Read(uint offset) => blocks[(offset - First) / Stride];

    public void Write(uint offset, uint value)
    {
        ref var block = ref blocks[(offset - First) / Stride];
        block = (offset % Stride) switch { Set => block | value, Clear => block & ~value, _ => value };
        Apply(isSystemOn: true);
    }

    /// <summary>A section that is off still takes writes, so it is wiped again when it returns.</summary>
    public void Apply(bool isSystemOn)
    {
        var (offset, lostBytes) = (0, 0);
        for (var section = 0; section < Sections; section++)
        {
            var isSmall = section < SmallSections;
            var bits = isSmall ? blocks[section / 2] >> section % 2 : blocks[^1] >> section - SmallSections;
            var isLost = (bits & (isSystemOn ? On | Retained : Retained)) == 0;
            var size = isSmall ? SmallBytes : LargeBytes;
            if (isLost != ((lost >> section & 1) != 0))
            {
                lost ^= 1u << section;
                die.Ram.Lose(offset, size);
            }
            (offset, lostBytes) = (offset + size, lostBytes + (isLost ? size : 0));
        }
        for (var bit = 0; bit < OffBits.Length; bit++)
        {
            die.Node.Loads.Set(OffBits[bit], (lostBytes / LargeBytes >> bit & 1) != 0);
        }
    }
}

//! The kinds of number in binary glTF and PLY data.

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Number {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The most significant byte comes first.
    pub fn read<'a>(self, bytes: impl Iterator<Item = &'a u8>) -> f64 {
        let bits = bytes.fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        match self {
            Self::I8 => f64::from(bits as i8),
            Self::I16 => f64::from(bits as i16),
            Self::I32 => f64::from(bits as i32),
            Self::U8 | Self::U16 | Self::U32 => f64::from(bits as u32),
            Self::F32 => f64::from(f32::from_bits(bits as u32)),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The value that stands for 1, where a small whole number holds a fraction.
    pub fn full_scale(self) -> Option<f64> {
        match self {
            Self::I8 => Some(i8::MAX.into()),
            Self::U8 => Some(u8::MAX.into()),
            Self::I16 => Some(i16::MAX.into()),
            Self::U16 => Some(u16::MAX.into()),
            Self::I32 | Self::U32 | Self::F32 | Self::F64 => None,
        }
    }
}

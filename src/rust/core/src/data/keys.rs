//! Values as hash keys.

/// A value as 64 bits that are equal when the values are.
pub(super) trait Key: Copy + Sync {
    fn key(self) -> u64;
}

impl Key for i32 {
    fn key(self) -> u64 {
        self as u64
    }
}

impl Key for usize {
    fn key(self) -> u64 {
        self as u64
    }
}

impl Key for f64 {
    fn key(self) -> u64 {
        // Adding zero turns -0 into 0.
        if self.is_nan() { f64::NAN.to_bits() } else { (self + 0.0).to_bits() }
    }
}

/// A map from keys to numbers that is kept nearly empty, so that the first probe almost always
/// hits: a mispredicted branch costs more than a whole step of a small model.
#[derive(Clone)]
pub(super) struct KeyMap {
    slots: Vec<(u64, u32)>,
    shift: u32,
    len: usize,
}

impl KeyMap {
    pub const VACANT: u32 = u32::MAX;
    /// At the worst, while it grows.
    pub const BYTES_PER_KEY: usize = 160;

    pub fn new() -> Self {
        Self::with_bits(8)
    }

    fn with_bits(bits: u32) -> Self {
        Self { slots: vec![(0, Self::VACANT); 1 << bits], shift: 64 - bits, len: 0 }
    }

    #[inline(always)]
    fn find(&self, key: u64) -> usize {
        let mut at = ((key ^ key >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize;
        while self.slots[at].0 != key && self.slots[at].1 != Self::VACANT {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// `u32::MAX` for a key that is not there.
    #[inline(always)]
    pub fn get(&self, key: u64) -> u32 {
        self.slots[self.find(key)].1
    }

    /// The key's number, which becomes `value` if the key is new.
    #[inline(always)]
    pub fn get_or_insert(&mut self, key: u64, value: u32) -> u32 {
        match self.get(key) {
            Self::VACANT => self.insert(key, value),
            known => known,
        }
    }

    #[cold]
    pub fn insert(&mut self, key: u64, value: u32) -> u32 {
        let sparseness = if self.len < 1024 { 16 } else { 3 };
        if self.len * sparseness >= self.slots.len() {
            let old = std::mem::replace(self, Self::with_bits(65 - self.shift));
            for (key, value) in old.slots.into_iter().filter(|slot| slot.1 != Self::VACANT) {
                self.insert(key, value);
            }
        }
        let at = self.find(key);
        self.slots[at] = (key, value);
        self.len += 1;
        value
    }
}

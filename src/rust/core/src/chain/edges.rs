//! The moves that a chain can make, listed by state.

/// A move, and the slot that holds its probability.
#[derive(Clone, Copy)]
pub struct Move {
    pub from: u32,
    pub to: u32,
    pub slot: u32,
}

pub struct Edges {
    starts: Vec<usize>,
    /// Each state's moves, lowest other state first.
    pub moves: Vec<Move>,
}

impl Edges {
    /// `moves` come in column-major order.
    pub fn by_target(n_states: usize, moves: &[Move]) -> Self {
        Self::sorted(n_states, moves, |m| m.to)
    }

    pub fn by_source(n_states: usize, moves: &[Move]) -> Self {
        Self::sorted(n_states, moves, |m| m.from)
    }

    fn sorted(n_states: usize, moves: &[Move], state: fn(&Move) -> u32) -> Self {
        let mut moves = moves.to_vec();
        moves.sort_by_key(state);
        let start = |i: usize| moves.partition_point(|m| (state(m) as usize) < i);
        Self { starts: (0..=n_states).map(start).collect(), moves }
    }

    /// Each state's moves in turn.
    #[inline(always)]
    pub fn lists(&self) -> impl Iterator<Item = &[Move]> {
        let moves = &self.moves[..];
        self.starts.windows(2).map(move |ends| &moves[ends[0]..ends[1]])
    }

    #[inline(always)]
    pub fn of(&self, state: usize) -> &[Move] {
        &self.moves[self.starts[state]..self.starts[state + 1]]
    }
}

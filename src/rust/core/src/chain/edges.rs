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
    runs: Vec<(usize, usize)>,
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
        let starts: Vec<usize> = (0..=n_states).map(start).collect();
        let lengths: Vec<usize> = starts.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let runs = lengths.chunk_by(usize::eq).map(|run| (run.len(), run[0])).collect();
        Self { starts, runs, moves }
    }

    /// For each run of states that have as many moves as each other: its length, and that number.
    #[inline(always)]
    pub fn runs(&self) -> &[(usize, usize)] {
        &self.runs
    }

    #[inline(always)]
    pub fn of(&self, state: usize) -> &[Move] {
        &self.moves[self.starts[state]..self.starts[state + 1]]
    }
}

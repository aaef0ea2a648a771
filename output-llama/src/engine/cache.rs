//! The context's KV cells: which tokens each sequence holds, and what sequences can share.

use std::cmp::Reverse;

use llama_cpp_2::DecodeError;
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::token::LlamaToken;
use llguidance::toktrie::TokenId;

/// The most tokens in one step, and so the most work that a dropped request can waste.
pub const BATCH: usize = 256;

/// The index of one of llama.cpp's sequences.
pub type Seq = usize;

/// Tokens for one sequence to decode next.
pub struct Feed<'a> {
    pub seq: Seq,
    pub tokens: &'a [TokenId],
    /// Whether logits are wanted after the last of `tokens`, and after each of `draft`.
    pub wants_logits: bool,
    /// A guess at what follows.
    pub draft: &'a [TokenId],
}

pub struct Cache<'m> {
    context: LlamaContext<'m>,
    batch: LlamaBatch<'static>,
    /// The tokens in each sequence's cells.
    held: Vec<Vec<TokenId>>,
    /// The sequences that no job has, in the order in which to give them up: empty, then least recently used.
    idle: Vec<Seq>,
    /// Whether cells can be shared and cut back to a prefix.
    pub shareable: bool,
}

impl<'m> Cache<'m> {
    pub fn new(context: LlamaContext<'m>, sequences: usize, shareable: bool) -> Self {
        let (held, idle) = (vec![Vec::new(); sequences], (0..sequences).collect());
        Self { context, batch: LlamaBatch::new(BATCH, 1), held, idle, shareable }
    }

    /// Decodes one token, so that a model that can't run fails while it loads.
    pub fn warm_up(&mut self) -> Result<(), DecodeError> {
        self.decode(&[Feed { seq: 0, tokens: &[0], wants_logits: true, draft: &[] }])?;
        self.clear(0);
        Ok(())
    }

    pub fn held(&self, seq: Seq) -> usize {
        self.held[seq].len()
    }

    pub fn has_idle(&self) -> bool {
        !self.idle.is_empty()
    }

    /// What each sequence that begins with `tokens` holds after them.
    pub fn continuations(&self, tokens: &[TokenId]) -> impl Iterator<Item = &[TokenId]> {
        self.held.iter().filter_map(move |held| held.strip_prefix(tokens))
    }

    /// Takes an idle sequence and leaves it holding a prefix of `tokens`. There must be one.
    ///
    /// The first `asked` of them come before the reply.
    pub fn claim(&mut self, tokens: &[TokenId], asked: usize) -> Seq {
        // An earlier turn, or an earlier reply to the same prompt, is of no further use on its own.
        let superseded = self.idle.iter().enumerate().filter_map(|(index, &seq)| {
            let common = common_prefix(&self.held[seq], tokens);
            (common > 0 && common >= self.held(seq).min(asked).min(tokens.len()))
                .then_some((Reverse(common), index))
        });
        let seq = self.idle.remove(superseded.min().map_or(0, |(_, index)| index));
        self.cut_back(seq, tokens);
        seq
    }

    /// How many of `tokens`, from the first, `seq` holds.
    pub fn matched(&self, seq: Seq, tokens: &[TokenId]) -> usize {
        common_prefix(&self.held[seq], tokens)
    }

    /// Leaves `seq` holding a prefix of `tokens`.
    pub fn cut_back(&mut self, seq: Seq, tokens: &[TokenId]) {
        self.truncate(seq, self.matched(seq, tokens));
    }

    /// Gives `seq` the longest prefix of `tokens` that any sequence holds. No cell is copied.
    pub fn share(&mut self, seq: Seq, tokens: &[TokenId]) {
        let lengths = self.held.iter().map(|held| common_prefix(held, tokens));
        let best = lengths.enumerate().max_by_key(|&(_, len)| len);
        if let Some((source, len)) = best.filter(|&(_, len)| self.shareable && len > self.held(seq))
        {
            self.clear(seq);
            if self
                .context
                .kv_cache_seq_cp(source as i32, seq as i32, None, Some(len as u32))
                .is_ok()
            {
                self.held[seq].extend(&tokens[..len]);
            }
        }
    }

    /// Makes `seq` idle, with its cells kept for a next turn until the room is needed.
    pub fn keep(&mut self, seq: Seq) {
        self.idle.push(seq);
    }

    /// Makes `seq` idle, and frees the cells that it alone holds.
    pub fn free(&mut self, seq: Seq) {
        self.clear(seq);
        self.idle.insert(0, seq);
    }

    /// Frees the least recently used conversation. False if none is kept.
    pub fn evict(&mut self) -> bool {
        let oldest = self.idle.iter().copied().find(|&seq| self.held(seq) > 0);
        oldest.map(|seq| self.clear(seq)).is_some()
    }

    /// Decodes at most [`BATCH`] tokens as one batch, and returns the row of each feed's first logits.
    pub fn decode(&mut self, feeds: &[Feed<'_>]) -> Result<Vec<usize>, DecodeError> {
        self.batch.clear();
        let mut rows = Vec::with_capacity(feeds.len());
        for feed in feeds {
            let (last, start) = (feed.tokens.len() - 1, self.held(feed.seq));
            rows.push(self.batch.n_tokens() as usize + last);
            for (index, &token) in feed.tokens.iter().chain(feed.draft).enumerate() {
                let logits = feed.wants_logits && index >= last;
                let (token, position) = (LlamaToken(token as i32), (start + index) as i32);
                let added = self.batch.add(token, position, &[feed.seq as i32], logits);
                added.map_err(|_| DecodeError::NoKvCacheSlot)?;
            }
        }
        self.context.decode(&mut self.batch)?;
        tracing::trace!(tokens = self.batch.n_tokens(), requests = feeds.len(), "decoded a batch");
        for feed in feeds {
            self.held[feed.seq].extend(feed.tokens.iter().chain(feed.draft));
        }
        Ok(rows)
    }

    /// The logits after a token of the last batch, which must have wanted them.
    pub fn logits(&self, row: usize) -> &[f32] {
        self.context.get_logits_ith(row as i32)
    }

    /// Leaves `seq` its first `len` tokens, or none if its cells can't be cut back.
    fn truncate(&mut self, seq: Seq, len: usize) {
        let mut remove =
            || self.context.kv_cache_seq_rm(seq as i32, Some(len as u32), None).is_ok();
        if len >= self.held[seq].len() || self.shareable && remove() {
            self.held[seq].truncate(len);
        } else {
            self.clear(seq);
        }
    }

    fn clear(&mut self, seq: Seq) {
        // Removing a whole sequence never fails.
        let _ = self.context.kv_cache_seq_rm(seq as i32, None, None);
        self.held[seq].clear();
    }
}

fn common_prefix(a: &[TokenId], b: &[TokenId]) -> usize {
    // Slices are compared by `memcmp`, which is fast in a debug build too.
    const RUN: usize = 64;
    let start =
        RUN * a.chunks_exact(RUN).zip(b.chunks_exact(RUN)).take_while(|(a, b)| a == b).count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

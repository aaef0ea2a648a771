//! Two-layer models with random weights and SmolLM2's tokenizer.
//!
//! What such a model writes hangs on every token before it, so it shows a wrong cache where a trained model
//! would answer as usual.

use tempfile::NamedTempFile;

use crate::support::{after, model_path};

const WIDTH: u64 = 64;
const INNER: u64 = 2 * WIDTH;
const STATE: u64 = 16;
const RANK: u64 = 4;
const VOCABULARY: u64 = 49_152;

#[derive(Clone, Copy, Debug)]
pub enum Architecture {
    Attention,
    Recurrent,
    Hybrid,
}

pub fn model(architecture: Architecture) -> NamedTempFile {
    let (name, kv_heads) = match architecture {
        Architecture::Attention => ("llama", [1, 1]),
        Architecture::Recurrent => ("mamba", [0, 0]),
        Architecture::Hybrid => ("jamba", [0, 1]),
    };
    let mut gguf = Gguf::default();
    gguf.key("general.architecture", STRING, &string(name));
    gguf.copy_tokenizer();
    for (key, value) in [
        ("context_length", 2048),
        ("block_count", 2),
        ("embedding_length", WIDTH),
        ("feed_forward_length", INNER),
        ("attention.head_count", 1),
        ("ssm.conv_kernel", 4),
        ("ssm.inner_size", INNER),
        ("ssm.state_size", STATE),
        ("ssm.time_step_rank", RANK),
    ] {
        gguf.key(&format!("{name}.{key}"), U32, &(value as u32).to_le_bytes());
    }
    gguf.key(&format!("{name}.attention.layer_norm_rms_epsilon"), F32, &1e-5f32.to_le_bytes());
    let array = [U32, 2, 0, kv_heads[0], kv_heads[1]].map(u32::to_le_bytes);
    gguf.key(&format!("{name}.attention.head_count_kv"), ARRAY, array.as_flattened());

    gguf.random("token_embd.weight", &[WIDTH, VOCABULARY]);
    gguf.random("output.weight", &[WIDTH, VOCABULARY]);
    gguf.filled("output_norm.weight", &[WIDTH], 1.0);
    for (layer, heads) in kv_heads.into_iter().enumerate() {
        let at = |part: &str| format!("blk.{layer}.{part}");
        gguf.filled(&at("attn_norm.weight"), &[WIDTH], 1.5);
        if heads > 0 {
            for part in ["q", "k", "v", "output"] {
                gguf.random(&at(&format!("attn_{part}.weight")), &[WIDTH, WIDTH]);
            }
        } else {
            gguf.random(&at("ssm_in.weight"), &[WIDTH, 2 * INNER]);
            gguf.random(&at("ssm_conv1d.weight"), &[4, INNER]);
            gguf.random(&at("ssm_x.weight"), &[INNER, RANK + 2 * STATE]);
            gguf.random(&at("ssm_dt.weight"), &[RANK, INNER]);
            gguf.random(&at("ssm_out.weight"), &[INNER, WIDTH]);
            // A state that fades slowly.
            gguf.filled(&at("ssm_a"), &[STATE, INNER], -0.03);
            for part in ["ssm_conv1d.bias", "ssm_dt.bias", "ssm_d"] {
                gguf.filled(&at(part), &[INNER], 0.0);
            }
        }
        if name == "jamba" && heads == 0 {
            for (part, size) in [("dt", RANK), ("b", STATE), ("c", STATE)] {
                gguf.filled(&at(&format!("ssm_{part}_norm.weight")), &[size], 1.0);
            }
        }
        if name != "mamba" {
            gguf.filled(&at("ffn_norm.weight"), &[WIDTH], 1.0);
            gguf.random(&at("ffn_gate.weight"), &[WIDTH, INNER]);
            gguf.random(&at("ffn_up.weight"), &[WIDTH, INNER]);
            gguf.random(&at("ffn_down.weight"), &[INNER, WIDTH]);
        }
    }
    gguf.save()
}

// GGUF's codes for the types of values.
const U32: u32 = 4;
const F32: u32 = 6;
const STRING: u32 = 8;
const ARRAY: u32 = 9;
const ALIGNMENT: usize = 32;

#[derive(Default)]
struct Gguf {
    keys: Vec<Vec<u8>>,
    tensors: Vec<Vec<u8>>,
    data: Vec<u8>,
    noise: u64,
}

impl Gguf {
    fn key(&mut self, name: &str, kind: u32, value: &[u8]) {
        self.keys.push([&string(name), &kind.to_le_bytes()[..], value].concat());
    }

    fn copy_tokenizer(&mut self) {
        let file = std::fs::read(model_path()).unwrap();
        for key in ["model", "pre", "tokens", "token_type", "merges", "eos_token_id"] {
            self.copy_key(&file, &format!("tokenizer.ggml.{key}"));
        }
        self.copy_key(&file, "tokenizer.chat_template");
    }

    fn copy_key(&mut self, file: &[u8], name: &str) {
        let (kind, value) = file[after(file, name)..].split_first_chunk().unwrap();
        let kind = u32::from_le_bytes(*kind);
        self.key(name, kind, &value[..size(kind, value)]);
    }

    /// A matrix that keeps the variance of what it multiplies.
    fn random(&mut self, name: &str, shape: &[u64]) {
        let scale = (3.0 / shape[0] as f32).sqrt();
        let mut noise = self.noise;
        self.tensor(name, shape, || {
            noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            scale * (noise >> 32) as i32 as f32 / i32::MAX as f32
        });
        self.noise = noise;
    }

    fn filled(&mut self, name: &str, shape: &[u64], value: f32) {
        self.tensor(name, shape, || value);
    }

    fn tensor(&mut self, name: &str, shape: &[u64], mut value: impl FnMut() -> f32) {
        let mut info = string(name);
        info.extend((shape.len() as u32).to_le_bytes());
        info.extend(shape.iter().flat_map(|size| size.to_le_bytes()));
        info.extend(0u32.to_le_bytes());
        info.extend((self.data.len() as u64).to_le_bytes());
        self.tensors.push(info);
        for _ in 0..shape.iter().product() {
            self.data.extend_from_slice(&value().to_le_bytes());
        }
        self.data.resize(self.data.len().next_multiple_of(ALIGNMENT), 0);
    }

    fn save(self) -> NamedTempFile {
        let counts =
            [self.tensors.len(), self.keys.len()].map(|count| (count as u64).to_le_bytes());
        let version = &b"GGUF\x03\0\0\0"[..];
        let mut bytes =
            [version, counts.as_flattened(), &self.keys.concat(), &self.tensors.concat()].concat();
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        bytes.extend(self.data);
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        file
    }
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

/// The size of the value that `bytes` begin with.
fn size(kind: u32, bytes: &[u8]) -> usize {
    let length = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
    match kind {
        STRING => 8 + length(0),
        ARRAY => (0..length(4)).fold(12, |end, _| end + size(bytes[0].into(), &bytes[end..])),
        _ => 4,
    }
}

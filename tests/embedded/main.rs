//! The `llama:` provider, on SmolLM2-135M-Instruct.

mod answers;
mod batching;
mod download;
mod forks;
mod loading;
mod process;
mod prompts;
mod support;
mod thinking;
mod tiny;
mod tools;

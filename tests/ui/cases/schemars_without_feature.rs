use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(schemars)]
    address: std::net::IpAddr,
}

fn main() {}

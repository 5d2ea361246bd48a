"""Prints two functions that reverse a table of 5120 bytes."""

TYPE = "tensor<5120xi8>"
TABLE = (bytes(range(256)) * 20).hex()

for name, kept in ("sole_use", "%reversed"), ("shared", "%table"):
    print(f"""func.func @{name}() -> ({TYPE}, {TYPE}) {{
  %table = nd.constant dense<"0x{TABLE}"> : {TYPE}
  %reversed = nd.slice %table[::-1] : {TYPE}
  return {kept}, %reversed : {TYPE}, {TYPE}
}}""")

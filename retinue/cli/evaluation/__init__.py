"""The work behind `retinue eval`: score first choices, or play and judge whole conversations."""

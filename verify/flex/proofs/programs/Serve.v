(** Enc and Dec of all three modes, as programs that call only F, by name, and the tweakable cipher.
    Each follows the function of the same name in Spec.v. An oracle may answer anything, so every answer
    is fitted to its size. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Adversaries Layers.
Set Implicit Arguments.
Unset Strict Implicit.

Notation routine := (adversary (name + cipher_query) bytes).

(** A loop that carries a state from each step to the next. *)
Fixpoint loop I Z (step : Z -> I -> routine Z) (z : Z) (r : seq I) : routine Z :=
  if r is i :: r then let* z := step z i in loop step z r else Done z.

Section Routines.
Variable id : subkey.
Let c := cfg id.
Let h := hidden c.
Let s := stretch c.

Definition ask_F (x : use) : routine half := Ask (inl (id, x)) (fun y => Done (fit 32 y)).
Definition ask_E (inverse : bool) (R : option use) (i j : nat) (X : block) : routine block :=
  Ask (inr (Tweak id R i j, inverse, X)) (fun y => Done (fit 64 y)).

Definition p_pmac (X : bytes) : routine half :=
  let Xs := blocks 64 X in
  let* Ys := each (fun i => ask_E false None i.+1 0 (nth (blank 64) Xs i)) (iota 0 (size Xs)) in
  let* Y := ask_E false None (size Xs) 3 (pad 64 (rest 64 X)) in
  Done (fit 32 (xor_all Ys ⊕ Y)).
Definition p_ctr (iv X : bytes) : routine bytes :=
  let* Ys := each (fun i => ask_E false None 0 1 (fit 64 (fit 32 iv ++ of_int 32 (N.of_nat i))))
                  (iota 0 ((size X + 63) %/ 64)) in
  Done (xor X (join Ys)).
Definition p_check (P : bytes) : routine half :=
  let Ps := blocks 64 P in
  let S := fit 64 (fit 32 (xor_all Ps)) in
  let* Y := if rest 64 P == [::] then ask_E false None (size Ps) 2 S
            else ask_E false None (size Ps) 3 (S ⊕ pad 64 (rest 64 P)) in
  Done (fit 32 Y).
Definition p_feistel (inverse : bool) (R : use) (X : bytes) : routine bytes :=
  let n := size X in
  let m := (2 ^ N.of_nat (4 * n))%num in
  let round (ab : N * N) k :=
    let* Y := ask_E false (Some R) 0 2
                (fit 64 (of_int 32 (if inverse then ab.1 else ab.2) ++ [:: byte_of n; byte_of k])) in
    let f := to_int (take 32 Y) in
    Done (if inverse then ((ab.2 + m - f mod m) mod m, ab.1) else (ab.2, (ab.1 + f) mod m))%num in
  let rounds := iota 0 (8 + 2 * ((n + 15) %/ n)) in
  let* ab := loop round (to_int X mod m, to_int X / m)%num (if inverse then rev rounds else rounds) in
  Done (of_int n (ab.1 + ab.2 * m)%num).

Variables N A : bytes.

(** The use of F whose output is prf(X). *)
Definition p_prf (X : bytes) : routine use :=
  let* S := p_pmac X in Done (Tag A (if h == 0 then Some N else None) S).
Definition p_civ_tag (P : bytes) : routine bytes := let* x := p_prf P in let* T := ask_F x in Done (take s T).

Definition p_body (inverse : bool) (X : bytes) : routine bytes :=
  let Xs := blocks 64 X in
  let X1 := nth (blank 64) Xs 0 in
  let first := a_first id N A in
  let* P1 := if inverse then ask_E true (Some first) 1 0 X1 else Done X1 in
  let next := Nonce A (a_nonce id N P1) in
  let* Ys := each (fun i => ask_E inverse (Some (if i == 0 then first else next)) i.+1 0 (nth (blank 64) Xs i))
                  (iota 0 (size Xs)) in
  let* Y := ask_E false (Some next) (size Xs) 1 (blank 64) in
  Done (join Ys ++ xor (rest 64 X) Y).
Definition p_och_tag (P : bytes) : routine bytes :=
  let* S := p_check P in let* T := ask_F (Tag A (Some (a_nonce id N P)) S) in Done (take s T).

Definition p_piv (inverse : bool) (X : bytes) : routine bytes :=
  let H := take (size X - 64) X in
  let* R := p_prf H in
  let* U := ask_E inverse (Some R) (if inverse then 1 else 0) 2 (fit 64 (drop (size X - 64) X)) in
  let* H' := p_ctr (take 32 U) H in
  let* R' := p_prf H' in
  let* B := ask_E inverse (Some R') (if inverse then 0 else 1) 2 U in
  Done (H' ++ B).
Definition p_wide (inverse : bool) (X : bytes) : routine bytes :=
  if size X < 64 then p_feistel inverse (a_first id N A) X else p_piv inverse X.

Definition p_payload (M : bytes) : routine bytes :=
  if h == 0 then Done M else if h == 32 then let* N' := ask_F (HashedNonce N) in Done (N' ++ M) else Done (N ++ M).

Definition p_enc (M : bytes) : routine bytes :=
  let* P := p_payload M in
  if robust c then p_wide false (P ++ zeros s)
  else if civ_steps c (size P) then let* T := p_civ_tag P in let* C := p_ctr T P in Done (C ++ T)
  else let* C := p_body false P in let* T := p_och_tag P in Done (C ++ T).

Definition p_dec (C : bytes) : routine (option bytes) :=
  if size C < h + s then Done None else
  let n := size C - s in
  let T := drop n C in
  let release P (accepted : bool) := Done (if accepted then Some (drop h P) else None) in
  if robust c then let* X := p_wide true C in release (take n X) (drop n X == zeros s)
  else if civ_steps c n then let* P := p_ctr T (take n C) in let* T' := p_civ_tag P in release P (T' == T)
  else let* P := p_body true (take n C) in let* T' := p_och_tag P in release P (T' == T).
End Routines.

Definition serve (r : request) : program :=
  if sealing r then let* C := p_enc (under r) (nonce r) (ad r) (text r) in Done (Some C)
  else p_dec (under r) (nonce r) (ad r) (text r).

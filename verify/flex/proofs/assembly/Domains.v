(** Requests of bounded cost reach only finitely many names, tweaks and requests. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Layers.
Set Implicit Arguments.
Unset Strict Implicit.

Definition finite (T : eqType) (P : pred T) := exists dom : seq T, forall x, P x -> x \in dom.

Lemma finite_pair (T U : eqType) (P : pred T) (R : pred U) : finite P -> finite R -> finite (fun x => P x.1 && R x.2).
Proof.
move=> [a ina] [b inb]; exists [seq (x, y) | x <- a, y <- b] => -[x y] /andP[/ina ? /inb ?].
exact: allpairs_f.
Qed.
Lemma finite_code (T U : eqType) (P : pred T) (R : pred U) (decode : U -> T) :
  finite R -> (forall x, P x -> exists2 y, R y & x = decode y) -> finite P.
Proof. by move=> [b inb] code; exists (map decode b) => x /code[y /inb ? ->]; apply: map_f. Qed.
Lemma finite_type (T : finType) : finite (fun _ : T => true).
Proof. by exists (enum T) => x; rewrite mem_enum. Qed.
Lemma finite_below n : finite (fun i => i < n).
Proof. by exists (iota 0 n) => i; rewrite mem_iota. Qed.
Lemma finite_option (T : eqType) (P : pred T) : finite P -> finite (oapp P true).
Proof. by move=> [a ina]; exists (None :: map Some a) => -[x /ina ?|//]; rewrite inE map_f. Qed.
Lemma finite_short sigma : finite (short sigma).
Proof. exact: short_strings. Qed.

Lemma finite_configs : finite valid.
Proof.
have := finite_pair (finite_pair (finite_below 3) (finite_type [finType of bool]))
                    (finite_pair (finite_below 33) (finite_below 33)).
move/(finite_code (decode := fun x => Config (nth OCH [:: OCH; CIV; Robust] x.1.1) x.1.2 x.2.1 x.2.2)).
apply=> -[m b h s] /and3P[/= lh ls _].
by exists (match m with OCH => 0 | CIV => 1 | Robust => 2 end, b, (h, s)); case: m; rewrite //= !ltnS lh.
Qed.

Lemma finite_subkeys u sigma : finite (small_subkey u sigma).
Proof.
have := finite_pair (finite_pair (finite_below u) finite_configs) (finite_short sigma).
by move/(finite_code (decode := fun x => Subkey x.1.1 x.1.2 x.2)); apply=> -[i c a] ?; exists (i, c, a).
Qed.

Lemma finite_uses sigma : finite (small_use sigma).
Proof.
pose decode (x : nat * half * (bytes * bytes)) := let: (n, X, (a, b)) := x in
  nth Root [:: Root; Expand false; Expand true; HashedNonce a; Ad a; Nonce a b; Tag a None X; Tag a (Some b) X] n.
have := finite_pair (finite_pair (finite_below 8) (finite_type [finType of half]))
                    (finite_pair (finite_short sigma) (finite_short sigma)).
move/(finite_code (decode := decode)); apply=> -[|[]|a|a|a b|a [b|] X] /= ok.
- by exists (0, blank 32, ([::], [::])).
- by exists (2, blank 32, ([::], [::])).
- by exists (1, blank 32, ([::], [::])).
- by exists (3, blank 32, (a, a)); rewrite //= ok.
- by exists (4, blank 32, (a, a)); rewrite //= ok.
- by exists (5, blank 32, (a, b)).
- by exists (7, X, (a, b)).
by exists (6, X, (a, a)); rewrite //= ok.
Qed.

Theorem covering u sigma : exists names tweaks, covers u sigma names tweaks.
Proof.
have [names all_names] := finite_pair (finite_subkeys u sigma) (finite_uses sigma).
suff [tweaks all_tweaks] : finite (small_tweak u sigma) by exists names, tweaks.
have := finite_pair (finite_pair (finite_subkeys u sigma) (finite_option (finite_uses sigma)))
                    (finite_pair (finite_below sigma.+1) (finite_below 4)).
move/(finite_code (decode := fun x => Tweak x.1.1 x.1.2 x.2.1 x.2.2)); apply=> -[id r i j] ok.
by exists (id, r, (i, j)); rewrite //= -andbA.
Qed.

(** A request that has the form that the game asks for, and costs at most sigma. *)
Definition affordable (formed : pred request) sigma (r : request) := formed r && (request_cost r <= sigma).
Definition inputs_of (r : request) := (under r, nonce r, (ad r, text r)).

Lemma affordable_short u sigma r : known u (under r) -> request_cost r <= sigma ->
  [/\ small_subkey u sigma (under r), short sigma (nonce r), short sigma (ad r) & short sigma (text r)].
Proof. by move=> ok; rewrite /small_subkey ok /short /request_cost /cost => le; split; lia. Qed.

Theorem finite_requests u sigma :
  exists dom, forall r, known u (under r) -> request_cost r <= sigma -> inputs_of r \in (dom : seq _).
Proof.
have strings := finite_short sigma.
have [dom all_in] := finite_pair (finite_pair (finite_subkeys u sigma) strings) (finite_pair strings strings).
by exists dom => r /affordable_short/[apply]-[a b c d]; apply: all_in; rewrite /= a b c d.
Qed.

(** Every request is a program over F and E, whose calls stay within the request's cost.

    Calls.v bounds the number of calls. As for their weight, all their names are made of five parts that the
    request fixes (K1, K2, K3, and the hashes of A and N), and of at most two more for each of 12 uses: a tag,
    which costs 1, and a hidden nonce, which costs at most 2. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Adversaries Layers.
From Flex Require Import programs.Serve programs.Results programs.Calls.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma sumn_subset (T : eqType) (f : T -> nat) (a b : seq T) :
  uniq a -> {subset a <= b} -> sumn (map f a) <= sumn (map f b).
Proof.
elim: a b => //= x a IH b /andP[fresh /IH {}IH] sub.
rewrite (perm_sumn (perm_map f (perm_to_rem (sub x (mem_head _ _))))) leq_add2l IH // => y ya.
have /sub : y \in x :: a by rewrite inE ya orbT.
by rewrite (perm_mem (perm_to_rem (sub x (mem_head _ _)))) => /predU1P[e|//]; rewrite -e ya in fresh.
Qed.

Section Weight.
Variables (id : subkey) (N A : bytes).
Notation reached := (reached id N A).

Definition fixed_parts : seq use :=
  [:: Root; Expand false; Expand true; Ad A; if hidden (cfg id) == 0 then Nonce A N else HashedNonce N].
Definition is_expand (x : use) := if x is Expand _ then true else false.
Let price (xs : seq use) := sumn [seq own_cost (id, x) | x <- xs].

Lemma other_parts x : exists2 xs, price xs <= 3 & reached x -> {subset parts x <= fixed_parts ++ xs}.
Proof.
case: (boolP (reached x)) => [|_]; last by exists [::].
rewrite /fixed_parts /price; case: x => //= [n|a|a n|a [n|] X].
- by case/andP=> /negbTE -> /eqP ->; exists [::] => // _; apply/allP; rewrite /= !inE !eqxx !orbT.
- by move/eqP ->; exists [::] => // _; apply/allP; rewrite /= !inE !eqxx !orbT.
- case/andP=> /eqP ->; case: ifP => _; [move/eqP ->; exists [::] | exists [:: Nonce A n]] => //;
  by [rewrite /= /own_cost /=; lia | move=> _; apply/allP; rewrite /= !inE !eqxx !orbT].
- case/andP=> /eqP ->; case: ifP => _;
  [move/eqP ->; exists [:: Tag A (Some N) X] | exists [:: Nonce A n; Tag A (Some n) X]] => //;
  by [rewrite /= /own_cost /=; lia | move=> _; apply/allP; rewrite /= !inE !eqxx !orbT].
by move/eqP ->; exists [:: Tag A None X] => // _; apply/allP; rewrite /= !inE !eqxx !orbT.
Qed.

(** Names from K2, K3 and 12 reached uses weigh no more than the cost of the setup data, N and A. *)
Lemma weight_reached (S : seq (option use)) (ns : seq name) : size S <= 12 ->
  (forall n, n \in ns -> n.1 = id /\ is_expand n.2 || reached n.2 && (Some n.2 \in S)) ->
  weight ns <= cost (size (setup id) + size N + size A).
Proof.
move=> few ok; have [xs cheap sub] : exists2 xs, price xs <= 3 * size S &
    forall x, Some x \in S -> reached x -> {subset parts x <= fixed_parts ++ xs}.
  elim: S {few ok} => [|y S [xs cheap sub]]; first by exists [::].
  have [ys cheap' sub'] := other_parts (odflt Root y); exists (ys ++ xs).
    by rewrite /price map_cat sumn_cat mulnS leq_add.
  move=> x /predU1P[e|/sub {}sub] rx z; rewrite !mem_cat.
    by rewrite -e in sub'; move/(sub' rx); rewrite mem_cat orbA => ->.
  by move/(sub rx); rewrite mem_cat => /orP[] ->; rewrite ?orbT.
apply: (@leq_trans (price (fixed_parts ++ xs))).
  rewrite /price (map_comp own_cost (pair id)); apply: sumn_subset (undup_uniq _) _ => y.
  rewrite mem_undup => /flatten_mapP[[id' x] /ok[]]; rewrite [_.1]/= [_.2]/= => -> okx /mapP[z xz ->]; apply: map_f.
  case/orP: okx => [|/andP[rx /sub/(_ rx)]]; last exact.
  by case: x xz => // b; rewrite /fixed_parts !inE => /orP[] /eqP ->; case: b; rewrite eqxx ?orbT.
move: cheap; rewrite /price map_cat sumn_cat /fixed_parts /cost; move: (sumn (map _ xs)) => n.
by case: ifP => _; rewrite /= /own_cost /=; lia.
Qed.
End Weight.

(** The program p keeps to the calls that Calls.v allows the request r. *)
Definition keeps_to o (r : request) (p : program) :=
  within (under r) (nonce r) (ad r) (size (text r) %/ 64 + 2) o 12 (3 * (size (text r) %/ 64 + 2) + 45) p.

Lemma serve_within u o r : well_formed u r -> keeps_to o r (serve r).
Proof.
case/andP=> /andP[_ /and3P[lh ls _]]; rewrite /serve; case: (sealing r) => takes.
  by apply/within_map/within_enc => //; lia.
by apply: within_dec => //; lia.
Qed.

Lemma reached_small r x : reached (under r) (nonce r) (ad r) x -> small_use (request_cost r) x.
Proof.
have sN : short (request_cost r) (nonce r) by rewrite /short /request_cost /cost; lia.
have sA : short (request_cost r) (ad r) by rewrite /short /request_cost /cost; lia.
have sn (b : bool) n : (if b then n == nonce r else size n <= 32) -> short (request_cost r) n.
  by case: b => [/eqP -> //|/leq_trans]; apply; apply: leq_addl.
move: (request_cost r) sN sA sn => sigma sN sA sn.
by case: x => //= [n /andP[_ /eqP ->]|a /eqP ->|a n /andP[/eqP -> /sn ->]|a [n _ /andP[/eqP -> /sn ->]|_ /eqP ->]];
  rewrite ?sA.
Qed.

(** Such a program asks only for public outputs, takes no mask from them, and inverts only two-way tweaks. *)
Lemma kept_apart o r p (xs := asked p o) (shows := public (robust (cfg (under r)))) : keeps_to o r p ->
  [&& all (fun n : name => shows n.2) (lefts xs),
      all (fun n : name => ~~ shows n.2) (flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights xs]))
    & all (fun x : cipher_query => x.1.2 ==> two_way x.1.1) (rights xs)].
Proof.
case=> S _ [_ /allP ok]; apply/and3P; split; apply/allP.
- by move=> n; rewrite mem_lefts => /ok/andP[/and3P[]].
- move=> n /flatten_mapP[_ /mapP[[[t inverse] X] + ->]]; rewrite mem_rights => /ok/andP[/and3P[_ src _] _].
  case/mapP=> x + ->; rewrite !inE => /or3P[/eqP -> //|/eqP -> //|] /=.
  by case: (source t) src => //= y /andP[_ ?] /[!inE] /eqP ->.
by move=> [[t inverse] X]; rewrite mem_rights => /ok/andP[/and5P[_ _ _ _ /andP[]]].
Qed.

(** Whatever the oracle answers, the calls of E and the weight of the names each stay within the cost. *)
Theorem kept_calls o r p : keeps_to o r p -> calls_within r (asked p o).
Proof.
move=> kept; move: kept (kept_apart kept) => [S few []].
move: (asked _ _) => xs count /allP ok /and3P[hashes hidden_masks ways]; rewrite /calls_within.
set masks := flatten _; pose id := under r; pose reach := reached id (nonce r) (ad r).
have hashed n : n \in lefts xs -> [/\ n.1 = id, reach n.2 & Some n.2 \in S].
  by rewrite mem_lefts => /ok/andP[/and3P[/eqP]].
have masked n : n \in masks ->
    n.1 = id /\ is_expand n.2 || mask_source id (nonce r) (ad r) n.2 && (Some n.2 \in S).
  case/flatten_mapP=> _ /mapP[[[t inverse] X] + ->]; rewrite mem_rights => /ok/andP[/and3P[/eqP own src _] used].
  case/mapP=> x + ->; rewrite !inE => /or3P[/eqP -> //|/eqP -> //|] /=.
  by case: (source t) src (used : source t \in S) => //= y + + /[!inE] /eqP -> => -> ->; rewrite orbT.
have named n : n \in lefts xs ++ masks -> n.1 = id /\ is_expand n.2 || reach n.2 && (Some n.2 \in S).
  rewrite mem_cat => /orP[/hashed[? -> ->]|/masked[? /orP[-> //|/andP[/andP[rx _] ->]]]].
    by rewrite orbT.
  by rewrite /reach rx orbT.
split.
- rewrite size_map size_pmap (leq_trans (count_size _ _)) // (leq_trans count) // /request_cost /cost.
  by clear; lia.
- by rewrite (leq_trans (weight_reached few named)) // leq_add2r leq_div2r // leq_addr.
- apply/allP => n /named[-> /orP[|/andP[/reached_small -> _]]]; rewrite eqxx //.
  by case: n.2.
- rewrite all_map; apply/allP => -[[t inverse] X]; rewrite mem_rights.
  case/ok/andP=> /and5P[_ src low kd /andP[nz _]] _; apply/and4P; split=> //; last by case: (source t) src => // -[].
  by apply: leq_trans low _; rewrite /request_cost /cost; clear; lia.
move/negbTE=> plain; rewrite ways andbT; apply/andP; split; [move: hashes | move: hidden_masks].
all: by apply: sub_all => -[? []]; rewrite plain.
Qed.

Theorem serve_calls u o r : well_formed u r -> calls_within r (asked (serve r) o).
Proof. by move/(serve_within o)/kept_calls. Qed.

Theorem programs_step_holds : programs_step.
Proof. by exists serve; split; [apply: serve_real | apply: serve_abstract | apply: serve_calls]. Qed.

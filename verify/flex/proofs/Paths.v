(** T2. The path of a use is a list of frames: those of the configuration and setup data, those of A if the
    use has one, and a short ending. Equal paths have equal lists (Framing.v), and the domains tell the
    three parts apart. The path of a leaf ends in the domain LEAF, and that of a use never does. *)
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Framing.
Set Implicit Arguments.
Unset Strict Implicit.

(** * The shape of a path *)

Definition ad_of (x : use) : option bytes := match x with Ad A | Nonce A _ | Tag A _ _ => Some A | _ => None end.
Definition ending (x : use) : seq (bytes * nat) :=
  match x with
  | Root | Ad _ => [::]
  | Expand b => [:: ([:: byte_of b], EXPAND)]
  | HashedNonce nonce | Nonce _ nonce => [:: (nonce, NONCE)]
  | Tag _ None X => [:: (tval X, TAG)]
  | Tag _ (Some nonce) X => [:: (nonce, NONCE); (tval X, TAG)]
  end.

Section Shape.
Variables (H : path -> half) (c : config) (setup_ad : bytes).
Definition root_path : path := long_path H [::] (encode c ++ setup_ad) INIT.

Lemma path_ofE x : path_of H c setup_ad x =
  (if ad_of x is Some A then long_path H root_path A AD else root_path) ++ frames (ending x).
Proof. by case: x => [|b|n|A|A n|A [n|] X]; rewrite /ending ?frames_cons cats0. Qed.
Lemma leaves_ofE x : leaves_of H c setup_ad x =
  long_leaves [::] (encode c ++ setup_ad) ++ if ad_of x is Some A then long_leaves root_path A else [::].
Proof. by case: x. Qed.

Definition frames_of (x : use) : seq (bytes * nat) :=
  long_frames H [::] (encode c ++ setup_ad) INIT
  ++ (if ad_of x is Some A then long_frames H root_path A AD else [::]) ++ ending x.
Lemma path_of_frames x : path_of H c setup_ad x = frames (frames_of x).
Proof.
rewrite path_ofE !frames_cat catA; congr cat.
by case: (ad_of x) => [A|]; rewrite ?cats0 ?long_pathE {1}/root_path long_pathE.
Qed.
Lemma frames_of_domains x : all (fun y => 0 < y.2) (frames_of x).
Proof.
rewrite !all_cat /long_frames; apply/and3P; split; first by case: ifP.
  by case: (ad_of x) => // A; case: ifP.
by case: x => // A [].
Qed.

Lemma path_of_flags x : small_flags (path_of H c setup_ad x).
Proof.
rewrite path_ofE small_flags_cat; apply/andP; split; first by case: (ad_of x) => *; rewrite !long_path_flags.
by case: x => [|b|n|A|A n|A [n|] X]; rewrite /ending ?frames_cons ?small_flags_cat ?frame_flags.
Qed.
Lemma leaves_of_flags x : all small_flags (leaves_of H c setup_ad x).
Proof.
rewrite leaves_ofE all_cat long_leaves_flags //.
by case: (ad_of x) => // A; rewrite long_leaves_flags ?long_path_flags.
Qed.

Lemma path_of_domain x : last_domain (path_of H c setup_ad x) != LEAF.
Proof. by case: x => [|b|n|A|A n|A [n|] X]; rewrite /path_of ?catA ?last_domain_frame ?long_path_domain. Qed.
Lemma leaves_of_domain x p : p \in leaves_of H c setup_ad x -> last_domain p = LEAF.
Proof.
by rewrite leaves_ofE mem_cat => /orP[/long_leaves_domain //|]; case: (ad_of x) => // A /long_leaves_domain.
Qed.

End Shape.

(** A path reads H at its leaves alone. *)
Lemma eq_path_of H H' c setup_ad x :
  {in leaves_of H c setup_ad x, H =1 H'} -> path_of H c setup_ad x = path_of H' c setup_ad x.
Proof.
rewrite !path_ofE leaves_ofE => same; have <- : root_path H c setup_ad = root_path H' c setup_ad.
  by apply: eq_long_path => p leaf; rewrite same // mem_cat leaf.
case: (ad_of x) same => // A same; congr cat.
by apply: eq_long_path => p leaf; rewrite same // mem_cat leaf orbT.
Qed.

(** * F follows the path *)

Section Follow.
Variables (pi : permutation) (key : bytes).
Let at_ (p : path) := foldl (call pi) (absorb pi start key INIT) p.

Lemma absorb_path p x d : absorb pi (at_ p) x d = at_ (p ++ frame x d).
Proof. by rewrite /at_ foldl_cat. Qed.
Lemma absorb_long_path p x d : absorb_long pi (at_ p) x d = at_ (long_path (F_path pi key) p x d).
Proof.
rewrite /absorb_long /long_path /long_leaves; case: ifP => _; rewrite !absorb_path // -catA -map_comp.
by under eq_map do rewrite absorb_path.
Qed.
Lemma F_follows_path c setup_ad x : F pi key c setup_ad x = F_path pi key (path_of (F_path pi key) c setup_ad x).
Proof.
rewrite /F /init (absorb_long_path [::]); congr out.
by case: x => [|b|n|A|A n|A [n|] X]; rewrite ?absorb_long_path ?absorb_path -?catA.
Qed.
End Follow.

(** * Distinct uses *)

Lemma encode_inj c c' x x' : valid c -> valid c' -> encode c ++ x = encode c' ++ x' -> c = c' /\ x = x'.
Proof.
case: c c' => m b h s [m' b' h' s'] /and3P[/= lh ls _] /and3P[/= lh' ls' _].
case=> first /byte_of_inj-> ; try lia; move=> /byte_of_inj-> ; try lia; move=> ->.
by case: m m' b b' first => -[] [] [].
Qed.

Lemma use_inj x x' : ad_of x = ad_of x' -> ending x = ending x' -> x = x'.
Proof.
case: x x' => [|b|n|A|A n|A [n|] X] [|b'|n'|A'|A' n'|A' [n'|] X'] //=; try congruence.
- by case: b b' => -[].
- by case=> -> [-> /val_inj ->].
- by case=> -> [/val_inj ->].
Qed.

Lemma path_of_inj H c setup_ad x c' setup_ad' x' : valid c -> valid c' ->
  path_of H c setup_ad x = path_of H c' setup_ad' x' ->
  (c, setup_ad, x) = (c', setup_ad', x') \/ collision H (leaves_of H c setup_ad x) (leaves_of H c' setup_ad' x').
Proof.
move=> ok ok'; rewrite !path_of_frames !leaves_ofE => /frames_inj; rewrite !frames_of_domains => /(_ isT isT).
case/long_frames_inj => // [[/(encode_inj ok ok')[<- <-]]|hit]; last first.
  by right; apply: collision_sub hit => p; rewrite mem_cat => ->.
have no_ad p A ys y : long_frames H p A AD ++ ys <> ending y.
  by rewrite /long_frames; case: ifP => _; case: y => // ? [].
case e: (ad_of x) => [A|]; case e': (ad_of x') => [A'|]; [| by move/no_ad | by move/esym/no_ad |]; last first.
  by move=> same; left; rewrite (@use_inj x x') ?e.
case/long_frames_inj => // [[AA same]|hit]; first by left; rewrite (@use_inj x x') // e AA.
by right; apply: collision_sub hit => p; rewrite mem_cat orbC => ->.
Qed.

Theorem paths_distinct : T2.
Proof.
split; [exact: F_follows_path | by move=> key key' p p' /frame_cat_inj[] | exact: path_of_inj |].
by move=> H H' c setup_ad x c' setup_ad' x'; apply: contra (path_of_domain H c setup_ad x) => /leaves_of_domain ->.
Qed.

(** What is proved about Spec.v: the games, and the statements T1 to T12. Theorems.v proves each.
    docs/spec/flex-security.md says the same in words. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum rat fingroup perm zmodp poly polydiv.
From Flex Require Import Bytes Spec.
Set Implicit Arguments.
Unset Strict Implicit.

(** * Probability

    All randomness is one uniform draw from a finite set. Values are rational numbers; [Qed] only keeps
    Coq from working out 2^256 in unary. *)

Fact Q : realFieldType. Proof. exact: [realFieldType of rat]. Qed.
Definition mean (T : finType) (f : T -> Q) : Q := ((\sum_t f t) / #|T|%:R)%R.
Definition Pr (T : finType) (event : T -> bool) : Q := mean (fun t => (event t)%:R)%R.
Definition over (n bits : nat) : Q := (n%:R / 2%:R ^+ bits)%R.
Notation "n /2^ bits" := (over n bits) (at level 40, left associativity).
Arguments over : simpl never.

(** A random function into T is a table with an independent, uniform entry for each point of a finite
    set [dom]. Statements hold for every [dom] that has all the points that the adversary may ask for. *)
Notation table dom T := {ffun 'I_(size dom).+1 -> T}.
Definition slot (I : eqType) (dom : seq I) (i : I) : 'I_(size dom).+1 := inord (index i dom).

(** Simpira and Sparkle are modelled as two independent, uniformly random permutations of 64 bytes. *)
Notation perms := {ffun bool -> {perm block}}.
Definition of_perm (pi : {perm block}) := Permutation pi (pi^-1)%g.
Definition ideal (pis : perms) (b : bool) : permutation := of_perm (pis b).
Definition apply (pi : permutation) (inverse : bool) := if inverse then backward pi else forward pi.

(** The users 0 to u - 1 have independent, uniform keys of k bytes. *)
Notation keys u k := (table (iota 0 u) (k.-tuple byte)).
Definition key_of u k (ks : keys u k) (user : nat) : bytes := ks (slot (iota 0 u) user).

(** * Adversaries

    An adversary is any decision tree: it asks, sees the answer, and goes on as it likes, with unlimited
    computation. One that tosses coins does no better than with its best coins. Its limits must hold
    whatever the oracle answers; it can always stop at an answer that would take it past them. *)

Inductive adversary (Query Answer Result : Type) :=
| Done of Result
| Ask of Query & (Answer -> adversary Query Answer Result).
Arguments Done {Query Answer Result}.

Fixpoint run X Y Z (adv : adversary X Y Z) (oracle : X -> Y) : Z :=
  match adv with Done z => z | Ask x next => run (next (oracle x)) oracle end.
Fixpoint asked X Y Z (adv : adversary X Y Z) (oracle : X -> Y) : seq X :=
  match adv with Done _ => [::] | Ask x next => x :: asked (next (oracle x)) oracle end.

(** In every game the adversary may call either permutation, either way: (sparkle, inverse, input). *)
Notation pi_query := (bool * bool * block)%type.
Definition pi_answer (pis : perms) (x : pi_query) : bytes := apply (ideal pis x.1.1) x.1.2 x.2.
Definition either X Y Z (f : X -> Z) (g : Y -> Z) (x : X + Y) : Z :=
  match x with inl x => f x | inr y => g y end.
Definition lefts X Y : seq (X + Y) -> seq X := pmap (either Some (fun=> None)).
Definition rights X Y : seq (X + Y) -> seq Y := pmap (either (fun=> None) Some).

(** * The uses of F *)

Inductive use :=
| Root                                       (* K1 *)
| Expand of bool                             (* K2, K3 *)
| HashedNonce of bytes                       (* N, for h = 32 *)
| Ad of bytes                                (* R after A *)
| Nonce of bytes & bytes                     (* R after A and N *)
| Tag of bytes & option bytes & half.        (* the tag of a check value, after A and maybe N *)

Record subkey := Subkey { user : nat; cfg : config; setup : bytes }.
Notation name := (subkey * use)%type.

(** The tweak of E under a subkey: the use that gives R (none for R = 0), then i and j. *)
Record tweak := Tweak { owner : subkey; source : option use; position : nat; kind : nat }.

Ltac by_fields := rewrite /comparable /decidable; decide equality; exact: eq_comparable.
Fact mode_dec : comparable mode. Proof. by_fields. Qed.
Canonical mode_eqType := EqType mode (comparableMixin mode_dec).
Fact config_dec : comparable config. Proof. by_fields. Qed.
Canonical config_eqType := EqType config (comparableMixin config_dec).
Fact use_dec : comparable use. Proof. by_fields. Qed.
Canonical use_eqType := EqType use (comparableMixin use_dec).
Fact subkey_dec : comparable subkey. Proof. by_fields. Qed.
Canonical subkey_eqType := EqType subkey (comparableMixin subkey_dec).
Fact tweak_dec : comparable tweak. Proof. by_fields. Qed.
Canonical tweak_eqType := EqType tweak (comparableMixin tweak_dec).

Definition F (pi : permutation) (key : bytes) (c : config) (setup_ad : bytes) (x : use) : half :=
  let K1 := init pi c key setup_ad in
  let after A := absorb_long pi K1 A AD in
  out match x with
      | Root => K1
      | Expand b => absorb pi K1 [:: byte_of b] EXPAND
      | HashedNonce nonce => absorb pi K1 nonce NONCE
      | Ad A => after A
      | Nonce A nonce => absorb pi (after A) nonce NONCE
      | Tag A None X => absorb pi (after A) X TAG
      | Tag A (Some nonce) X => absorb pi (absorb pi (after A) nonce NONCE) X TAG
      end.

(** The output at the end of a path that starts after the key. *)
Definition F_path (pi : permutation) (key : bytes) (p : path) : half :=
  out (foldl (call pi) (absorb pi start key INIT) p).

(** The path of a use, and the paths of the leaves whose outputs under H are part of it. *)
Section Paths.
Variables (H : path -> half) (c : config) (setup_ad : bytes).
Definition long_leaves (p : path) (data : bytes) : seq path :=
  if size data <= 1024 then [::] else [seq p ++ frame leaf LEAF | leaf <- leaves data].
Definition long_path (p : path) (data : bytes) (domain : nat) : path :=
  if size data <= 1024 then p ++ frame data domain
  else p ++ frame (join (map H (long_leaves p data))) ROOT ++ frame [::] domain.
Let root := long_path [::] (encode c ++ setup_ad) INIT.
Definition path_of (x : use) : path :=
  match x with
  | Root => root
  | Expand b => root ++ frame [:: byte_of b] EXPAND
  | HashedNonce nonce => root ++ frame nonce NONCE
  | Ad A => long_path root A AD
  | Nonce A nonce => long_path root A AD ++ frame nonce NONCE
  | Tag A None X => long_path root A AD ++ frame X TAG
  | Tag A (Some nonce) X => long_path root A AD ++ frame nonce NONCE ++ frame X TAG
  end.
Definition leaves_of (x : use) : seq path :=
  long_leaves [::] (encode c ++ setup_ad) ++
  match x with Ad A | Nonce A _ | Tag A _ _ => long_leaves root A | _ => [::] end.
End Paths.

Definition collision (H : path -> half) (ps ps' : seq path) :=
  exists p p', [/\ p \in ps, p' \in ps', p <> p' & H p = H p'].

(** * T1: opening undoes sealing; and with a visible nonce, what opens is what sealing gives *)

Definition lawful (pi : permutation) := cancel (forward pi) (backward pi) /\ cancel (backward pi) (forward pi).

Definition T1 := forall pis c key setup_ad N A, (forall b, lawful (pis b)) ->
  (forall M, valid c -> 16 <= size key -> enc_takes c N ->
     exists C, [/\ seal pis c key setup_ad N A M = Some C, size C = hidden c + size M + stretch c
                 & open pis c key setup_ad (if hidden c == 0 then N else [::]) A C = Some M]) /\
  (forall C M, hidden c = 0 -> open pis c key setup_ad N A C = Some M -> seal pis c key setup_ad N A M = Some C).

(** * T2: distinct uses of F are distinct paths, unless two of their leaves collide *)

Definition T2 :=
  [/\ forall pi key c setup_ad x,
        F pi key c setup_ad x = F_path pi key (path_of (F_path pi key) c setup_ad x),
      forall key key' p p', frame key INIT ++ p = frame key' INIT ++ p' -> key = key' /\ p = p',
      forall H c setup_ad x c' setup_ad' x', valid c -> valid c' ->
        path_of H c setup_ad x = path_of H c' setup_ad' x' ->
        (c, setup_ad, x) = (c', setup_ad', x') \/
        collision H (leaves_of H c setup_ad x) (leaves_of H c' setup_ad' x')
    & forall H H' c setup_ad x c' setup_ad' x', path_of H c setup_ad x \notin leaves_of H' c' setup_ad' x'].

(** * T3: the masks *)

Definition in_range (i j : nat) := [&& (N.of_nat i <? 2 ^ 510)%num, j < 4 & (i, j) != (0, 0)].

Definition T3 :=
  [/\ irreducible_poly ('X^512 + 'X^8 + 'X^5 + 'X^2 + 1 : {poly 'F_2})%R,
      forall i j i' j', in_range i j -> in_range i' j' ->
        (0 < factor i j < 2 ^ 512)%num /\ (factor i j = factor i' j' -> (i, j) = (i', j')),
      forall i j, in_range i j -> injective (times (factor i j))
    & forall i j i' j', in_range i j -> in_range i' j' -> (i, j) <> (i', j') ->
        injective (fun L => times (factor i j) L ⊕ times (factor i' j') L)].

(** * T4 and T5: commitment

    The games take the scheme as an argument, so that Broken.v can show them won against others. *)

Definition algorithm := (bool -> permutation) -> config -> bytes -> bytes -> bytes -> bytes -> bytes -> option bytes.

(** All that Dec is given but the ciphertext. The adversary chooses the keys too. *)
Record opening := Opening { o_cfg : config; o_key : bytes; o_setup : bytes; o_nonce : bytes; o_ad : bytes }.
Definition differ (x y : opening) :=
  (o_cfg x, o_key x, o_setup x, o_nonce x, o_ad x) != (o_cfg y, o_key y, o_setup y, o_nonce y, o_ad y).
Definition opens (open : algorithm) pis (x : opening) (C : bytes) :=
  ~~ robust (o_cfg x) && open pis (o_cfg x) (o_key x) (o_setup x) (o_nonce x) (o_ad x) C.

Section Witness.
Variables (pis : bool -> permutation) (x : opening) (C : bytes).
Let c := o_cfg x.
Let pi := pis (sparkle c).
(** The use of F whose output Dec compares with the tag. *)
Definition tag_use : use :=
  let K1 := init pi c (o_key x) (o_setup x) in
  let L := expand pi K1 in
  let n := size C - stretch c in
  if civ_steps c n then
    Tag (o_ad x) (if hidden c == 0 then Some (o_nonce x) else None) (pmac pi L (ctr pi L (drop n C) (take n C)))
  else
    let P := och_body pi c L true (context pi c K1 (o_nonce x) (o_ad x)) (take n C) in
    Tag (o_ad x) (Some (if hidden c == 0 then o_nonce x else take (hidden c) P)) (och_check pi L P).
Definition tag_hash : path -> half := F_path pi (o_key x).
Definition tag_path : path := path_of tag_hash c (o_setup x) tag_use.
Definition tag_leaves : seq path := leaves_of tag_hash c (o_setup x) tag_use.
Definition gives_tag := take (stretch c) (tag_hash tag_path) = drop (size C - stretch c) C.
End Witness.

(** Two inputs of F, which are computed above, both give the end of C. They differ in the permutation
    (a claw) or in the key or path (a collision); or else two of their leaves collide. *)
Definition T4 := forall pis x y C, differ x y -> opens open pis x C -> opens open pis y C ->
  [/\ gives_tag pis x C, gives_tag pis y C
    & (sparkle (o_cfg x), o_key x, tag_path pis x C) <> (sparkle (o_cfg y), o_key y, tag_path pis y C)
      \/ collision (tag_hash pis x) (tag_leaves pis x C) (tag_leaves pis y C)].

(** What Init and one Enc or Dec on n bytes in all are charged. sigma is the sum of these costs. *)
Definition cost (n : nat) := n %/ 20 + 64.
Definition opening_cost (x : opening) (C : bytes) :=
  cost (size (o_key x) + size (o_setup x) + size (o_nonce x) + size (o_ad x) + size C).

Notation committer := (adversary pi_query bytes (opening * opening * bytes)).
Definition commit_limits (p sigma s : nat) (adv : committer) := forall oracle,
  let: (x, y, C) := run adv oracle in
  [/\ size (asked adv oracle) <= p, opening_cost x C + opening_cost y C <= sigma,
      s <= stretch (o_cfg x) & s <= stretch (o_cfg y)].
Definition commit_advantage (open : algorithm) (adv : committer) : Q :=
  Pr (fun pis : perms => let: (x, y, C) := run adv (pi_answer pis) in
                         [&& differ x y, opens open (ideal pis) x C & opens open (ideal pis) y C]).

(** The factor 33 - s is for two tag lengths, which see the end of C at different offsets. *)
Definition T5 := forall p sigma s adv, 16 <= s <= 32 -> commit_limits p sigma s adv ->
  let t := p + sigma in
  (commit_advantage open adv <= (t * t)%N /2^ 251 + (2 * (33 - s) * t * t)%N /2^ (8 * s))%R.

(** * T6: F is a pseudorandom function of (user, permutation, path) *)

Notation node := (nat * bool * path)%type.
Definition nodes_to (x : node) : seq node := mkseq (fun n => (x.1, take n x.2)) (size x.2).+1.

Notation path_adversary := (adversary (pi_query + node) bytes bool).
(** sigma counts the nodes of the tree of all paths asked, which is the calls of the permutation. *)
Definition path_limits (u p sigma : nat) (dom : seq node) (adv : path_adversary) := forall oracle,
  let xs := asked adv oracle in
  [/\ size (lefts xs) <= p, size (undup (flatten (map nodes_to (rights xs)))) <= sigma
    & all (fun x : node => [&& x \in dom, x.1.1 < u & all (fun step => step.2 < 16) x.2]) (rights xs)].
Definition path_advantage (f : permutation -> bytes -> path -> half) u k dom (adv : path_adversary) : Q :=
  `| Pr (fun w : perms * keys u k => run adv (either (pi_answer w.1)
           (fun x : node => tval (f (ideal w.1 x.1.2) (key_of w.2 x.1.1) x.2))))
   - Pr (fun w : perms * table dom half => run adv (either (pi_answer w.1)
           (fun x : node => tval (w.2 (slot dom x))))) |%R.

Definition prf_bound (u k p sigma : nat) : Q :=
  ((u * (u + p))%N /2^ (8 * k) + (sigma * (sigma + 2 * p))%N /2^ 252)%R.

Definition T6 := forall u k p sigma dom adv, 16 <= k <= 32 -> path_limits u p sigma dom adv ->
  (path_advantage F_path u k dom adv <= prf_bound u k p sigma)%R.

(** * T7: E is a strong tweakable permutation, and F is still a pseudorandom function beside it

    The outputs of F are split, in any way, into secret ones, from which E may take L and R, and the
    others, which the adversary may ask for. *)

(** The calls of the permutation that a set of names causes: each [absorb] is counted once. *)
Definition parts (x : use) : seq use :=
  Root :: match x with
          | Root => [::]
          | Nonce A _ | Tag A None _ => [:: Ad A; x]
          | Tag A (Some nonce) _ => [:: Ad A; Nonce A nonce; x]
          | _ => [:: x]
          end.
Definition own_cost (n : name) : nat :=
  match n.2 with
  | Root => size (setup n.1) %/ 30 + 5
  | Ad A => size A %/ 30 + 3
  | HashedNonce nonce | Nonce _ nonce => size nonce %/ 32 + 1
  | _ => 1
  end.
Definition weight (ns : seq name) : nat :=
  sumn (map own_cost (undup (flatten [seq [seq (n.1, x) | x <- parts n.2] | n <- ns]))).

Definition tweak_names (t : tweak) : seq name :=
  [seq (owner t, x) | x <- [:: Expand false, Expand true & seq_of_opt (source t)]].
Definition real_hash pis u k (ks : keys u k) (n : name) : half :=
  F (ideal pis (sparkle (cfg n.1))) (key_of ks (user n.1)) (cfg n.1) (setup n.1) n.2.

(** (tweak, inverse, input) *)
Notation cipher_query := (tweak * bool * block)%type.
Definition masked_cipher := permutation -> block -> bool -> half -> nat -> nat -> block -> block.
Definition cipher_from (E : masked_cipher) (pis : perms) (hash : name -> half) (x : cipher_query) : block :=
  let: (t, inverse, X) := x in
  E (ideal pis (sparkle (cfg (owner t))))
    (fit 64 (hash (owner t, Expand false) ++ hash (owner t, Expand true))) inverse
    (if source t is Some r then hash (owner t, r) else blank 32) (position t) (kind t) X.

Notation cipher_adversary := (adversary (pi_query + (name + cipher_query)) bytes bool).
Definition cipher_oracle pis (hash : name -> half) (E : cipher_query -> block) :=
  either (pi_answer pis) (either (fun n => tval (hash n)) (fun x => tval (E x))).
Definition known (u : nat) (id : subkey) := (user id < u) && valid (cfg id).
Definition proper_tweak (t : tweak) :=
  in_range (position t) (kind t) && (if source t is Some (Expand _) then false else true).
Definition cipher_limits u p sigma (secret : pred name) names tweaks (adv : cipher_adversary) := forall oracle,
  let xs := asked adv oracle in
  let hashed := lefts (rights xs) in
  let ts := [seq x.1.1 | x : cipher_query <- rights (rights xs)] in
  let masks := flatten (map tweak_names ts) in
  [/\ [/\ size (lefts xs) <= p, size ts <= sigma & weight (hashed ++ masks) <= sigma],
      all (predC secret) hashed && all secret masks,
      all (fun n : name => (n \in (names : seq name)) && known u n.1) (hashed ++ masks)
    & all (fun t => (t \in (tweaks : seq tweak)) && proper_tweak t) ts].
Definition ideal_cipher (tweaks : seq tweak) (Es : table tweaks {perm block}) (x : cipher_query) : block :=
  apply (of_perm (Es (slot tweaks x.1.1))) x.1.2 x.2.
Definition cipher_advantage (E : masked_cipher) u k (names : seq name) tweaks (adv : cipher_adversary) : Q :=
  `| Pr (fun w : perms * keys u k =>
           run adv (cipher_oracle w.1 (real_hash w.1 w.2) (cipher_from E w.1 (real_hash w.1 w.2))))
   - Pr (fun w : perms * table names half * table tweaks {perm block} =>
           run adv (cipher_oracle w.1.1 (fun n => w.1.2 (slot names n)) (ideal_cipher w.2))) |%R.

Definition T7 := forall u k p sigma secret names tweaks adv,
  16 <= k <= 32 -> cipher_limits u p sigma secret names tweaks adv ->
  (cipher_advantage cipher u k names tweaks adv
   <= prf_bound u k (p + sigma) sigma + (2 * sigma * (sigma + p))%N /2^ 256)%R.

(** * T8 and T9: authenticated encryption

    The adversary seals and opens under any user, configuration and setup data. Requests under a
    [target] configuration are answered either by the scheme, or with fresh random bytes and with
    rejections. So a ciphertext shows its length alone, and nothing of a hidden nonce. Requests under
    any other configuration go to the scheme in both worlds, under the same keys, and may repeat nonces. *)

Record request := Request { sealing : bool; under : subkey; nonce : bytes; ad : bytes; text : bytes }.
Notation ae_adversary := (adversary (pi_query + request) (option bytes) bool).

Definition ae_oracle (seal open : algorithm) u k (w : perms * keys u k) : pi_query + request -> option bytes :=
  either (fun x => Some (pi_answer w.1 x))
         (fun r => (if sealing r then seal else open) (ideal w.1) (cfg (under r))
                     (key_of w.2 (user (under r))) (setup (under r)) (nonce r) (ad r) (text r)).

Definition payload_size (r : request) := hidden (cfg (under r)) + size (text r).
Definition sealed_size (r : request) := payload_size r + stretch (cfg (under r)).

(** The chance that the adversary says "true" in the ideal world. *)
Fixpoint ideal_run (target : pred config) (adv : ae_adversary) (oracle : pi_query + request -> option bytes) : Q :=
  match adv with
  | Done b => b%:R%R
  | Ask x next =>
    let continue answer := ideal_run target (next answer) oracle in
    if x is inr r then
      if ~~ target (cfg (under r)) then continue (oracle x)
      else if sealing r then mean (fun C : (sealed_size r).-tuple byte => continue (Some (tval C)))
      else continue None
    else continue (oracle x)
  end.

Definition ae_advantage (seal open : algorithm) target u k (adv : ae_adversary) : Q :=
  `| Pr (fun w : perms * keys u k => run adv (ae_oracle seal open w))
   - mean (fun w : perms * keys u k => ideal_run target adv (ae_oracle seal open w)) |%R.

(** What a request r' may not be after r was answered: OCH's (N, A) again, CIV's (N, A, M) again, or the
    opening of the very ciphertext in the very context. *)
Definition forbidden (r : request) (answer : option bytes) (r' : request) :=
  [&& sealing r, under r == under r', ad r == ad r' &
      if sealing r' then (nonce r == nonce r') && ((mode_of (cfg (under r)) == OCH) || (text r == text r'))
      else ((0 < hidden (cfg (under r))) || (nonce r == nonce r')) && (answer == Some (text r'))].

(** Other requests are refused on sight, whatever the key. *)
Definition well_formed (u : nat) (r : request) :=
  known u (under r) && (if sealing r then enc_takes else dec_takes) (cfg (under r)) (nonce r).
Definition request_cost (r : request) :=
  cost (size (setup (under r)) + size (nonce r) + size (ad r) + size (text r)).
Definition draws_iv (r : request) := sealing r && civ_steps (cfg (under r)) (payload_size r).

Record limits := Limits {
  users : nat;            (* u *)
  pi_calls : nat;         (* p *)
  work : nat;             (* sigma: the cost of all requests *)
  forgeries : nat;        (* v: openings under a target *)
  ivs : nat;              (* q: sealings under a target that take CIV's steps *)
  ivs_per_subkey : nat }. (* d: the most of these under one subkey *)

Definition ae_limits (target : pred config) (l : limits) (adv : ae_adversary) := forall oracle,
  let xs := asked adv oracle in
  let rs := [seq r <- rights xs | target (cfg (under r))] in
  [/\ size (lefts xs) <= pi_calls l /\ sumn (map request_cost (rights xs)) <= work l,
      all (well_formed (users l)) (rights xs),
      pairwise (fun r r' => ~~ forbidden r (oracle (inr r)) r') rs,
      count (predC sealing) rs <= forgeries l /\ count draws_iv rs <= ivs l
    & forall id, count (fun r => draws_iv r && (under r == id)) rs <= ivs_per_subkey l].

Definition ae_bound (l : limits) (k s : nat) : Q :=
  let: Limits u p sigma v q d := l in
  ((2 * u * (u + p + sigma))%N /2^ (8 * k) + (sigma * (sigma + p))%N /2^ 249 + (2 * v + q * d)%N /2^ (8 * s))%R.

Definition ae_secure (modes : pred mode) := forall (target : pred config) l k s adv,
  16 <= k <= 32 -> (forall c, target c -> modes (mode_of c) && (s <= stretch c)) -> ae_limits target l adv ->
  (ae_advantage seal open target (users l) k adv <= ae_bound l k s)%R.

Definition T8 := ae_secure (pred1 CIV).
Definition T9 := ae_secure (pred1 OCH).
(** Both modes as targets at once. *)
Definition T8_and_T9 := ae_secure (pred2 CIV OCH).

(** * The robust mode

    T10 and T11 are about strings of 64 bytes or more, where W is PIV. Shorter ones may be asked for too, but go to
    the real Feistel network in both worlds. *)

(** The mean of f over an ideal answer: n fresh random bytes for [Some n], and a rejection for [None]. *)
Definition draw (length : option nat) (f : option bytes -> Q) : Q :=
  if length is Some n then mean (fun Y : n.-tuple byte => f (Some (tval Y))) else f None.

(** The chance that the adversary says "true" when the requests in [aimed] have ideal answers. *)
Fixpoint random_run (aimed : pred request) (length : request -> option nat) (adv : ae_adversary) oracle : Q :=
  match adv with
  | Done b => b%:R%R
  | Ask x next =>
    let continue answer := random_run aimed length (next answer) oracle in
    if x is inr r then if aimed r then draw (length r) continue else continue (oracle x) else continue (oracle x)
  end.

Definition random_advantage aimed length u k (real : perms * keys u k -> pi_query + request -> option bytes) adv : Q :=
  `| Pr (fun w => run adv (real w)) - mean (fun w => random_run aimed length adv (real w)) |%R.

Definition wide_bound (u k p sigma : nat) : Q :=
  ((2 * u * (u + p + sigma))%N /2^ (8 * k) + (sigma * (sigma + p))%N /2^ 249)%R.

(** * T10: from 64 bytes up, W is a strong wide-block cipher, tweaked by subkey, visible nonce and A

    A request under a [target] configuration asks for W on its text if it is [sealing], and else for the
    inverse. If the text has 64 bytes or more, the ideal world answers with fresh random bytes. Requests under
    any other configuration seal and open, as in T8 and T9. *)

Definition wide_cipher := permutation -> block -> bool -> state -> bytes -> bytes.

Definition wide_oracle (W : wide_cipher) (target : pred config) u k (w : perms * keys u k) (x : pi_query + request) :=
  if x is inr r then
    let c := cfg (under r) in
    let pi := ideal w.1 (sparkle c) in
    let K1 := init pi c (key_of w.2 (user (under r))) (setup (under r)) in
    if target c then Some (W pi (expand pi K1) (~~ sealing r) (context pi c K1 (nonce r) (ad r)) (text r))
    else ae_oracle seal open w x
  else ae_oracle seal open w x.

Definition long_text (target : pred config) (r : request) := target (cfg (under r)) && (64 <= size (text r)).

Definition wide_advantage (W : wide_cipher) target u k : ae_adversary -> Q :=
  random_advantage (long_text target) (fun r => Some (size (text r))) (@wide_oracle W target u k).

(** The adversary knows the answer to r' already: it repeats r, or undoes it. *)
Definition pointless (r : request) (answer : option bytes) (r' : request) :=
  [&& under r == under r', nonce r == nonce r', ad r == ad r' &
      if sealing r == sealing r' then text r == text r' else answer == Some (text r')].

(** A hidden nonce is part of the text, so W takes the nonces that Dec takes. *)
Definition wide_formed (target : pred config) (u : nat) (r : request) :=
  if target (cfg (under r)) then known u (under r) && dec_takes (cfg (under r)) (nonce r) else well_formed u r.

Definition wide_limits (target : pred config) (u p sigma : nat) (adv : ae_adversary) := forall oracle,
  let xs := asked adv oracle in
  [/\ size (lefts xs) <= p, sumn (map request_cost (rights xs)) <= sigma, all (wide_formed target u) (rights xs)
    & pairwise (fun r r' => ~~ pointless r (oracle (inr r)) r') [seq r <- rights xs | long_text target r]].

Definition T10 := forall (target : pred config) u k p sigma adv,
  16 <= k <= 32 -> (forall c, target c -> robust c) -> wide_limits target u p sigma adv ->
  (wide_advantage wide target u k adv <= wide_bound u k p sigma)%R.

(** * T11: the robust mode is authenticated encryption, for ciphertexts of 64 bytes or more

    The game is that of T8 and T9, with any stretch. Nonces may repeat, as in CIV. A request under a [target]
    has an ideal answer if its ciphertext has 64 bytes or more; v counts the openings among those. *)

Definition long_ciphertext (target : pred config) (r : request) :=
  target (cfg (under r)) && (64 <= if sealing r then sealed_size r else size (text r)).
Definition answer_length (r : request) := if sealing r then Some (sealed_size r) else None.

Definition long_advantage (seal open : algorithm) target u k : ae_adversary -> Q :=
  random_advantage (long_ciphertext target) answer_length (@ae_oracle seal open u k).

Definition long_limits (target : pred config) (u p sigma v : nat) (adv : ae_adversary) := forall oracle,
  let xs := asked adv oracle in
  let rs := [seq r <- rights xs | long_ciphertext target r] in
  [/\ size (lefts xs) <= p, sumn (map request_cost (rights xs)) <= sigma, all (well_formed u) (rights xs),
      pairwise (fun r r' => ~~ forbidden r (oracle (inr r)) r') rs & count (predC sealing) rs <= v].

Definition T11 := forall (target : pred config) u k p sigma v s adv,
  16 <= k <= 32 -> (forall c, target c -> robust c && (s <= stretch c)) -> long_limits target u p sigma v adv ->
  (long_advantage seal open target u k adv <= wide_bound u k p sigma + v /2^ (8 * s))%R.

(** * T12: the robust mode commits at s = 32, for ciphertexts of 64 bytes or more

    The two openings may differ in anything, such as the length of the hidden nonce or the permutation, but both
    are robust. Shorter ciphertexts take the Feistel network, and T12 says nothing of them. *)

Definition opens_robust (open : algorithm) pis (x : opening) (C : bytes) :=
  [&& robust (o_cfg x), 64 <= size C & open pis (o_cfg x) (o_key x) (o_setup x) (o_nonce x) (o_ad x) C].

Definition robust_commit_advantage (open : algorithm) (adv : committer) : Q :=
  Pr (fun pis : perms => let: (x, y, C) := run adv (pi_answer pis) in
                         [&& differ x y, opens_robust open (ideal pis) x C & opens_robust open (ideal pis) y C]).

Definition T12 := forall p sigma adv, commit_limits p sigma 32 adv ->
  let t := p + sigma in (robust_commit_advantage open adv <= (t * t)%N /2^ 247)%R.

(** * The usage limits of docs/spec/flex.md keep the bounds of T8, T9 and T5 within 2^-30 *)

(** The bytes of a key, and the logarithms of u, sigma and p. *)
Definition key_limits : seq (nat * nat * nat * nat) := [:: (32, 96, 104, 112); (16, 0, 93, 93); (16, 32, 61, 61)].
Definition usage_limits :=
  (forall k u sigma p s l, (k, u, sigma, p) \in key_limits -> 16 <= s ->
     users l <= 2 ^ u -> work l <= 2 ^ sigma -> pi_calls l <= 2 ^ p ->
     forgeries l <= 2 ^ (8 * s - 33) -> ivs l * ivs_per_subkey l <= 2 ^ (8 * s - 32) ->
     (ae_bound l k s <= 1%N /2^ 30)%R) /\
  (forall t s, 16 <= s <= 32 -> t <= 2 ^ (4 * s - 19) ->
     ((t * t)%N /2^ 251 + (2 * (33 - s) * t * t)%N /2^ (8 * s) <= 1%N /2^ 30)%R).
